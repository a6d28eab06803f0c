package channel

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// A worker in a sandbox cannot write the log, where it could speak for anyone. It can write its
// outbox, a folder from which its supervisor sends each file as a message in the worker's name.

const (
	letterEnding = ".json"
	pickUpLimit  = 10 * time.Second
)

// Self returns the worker that is running this command, if it is one of the channel's.
func (c Channel) Self() (worker Worker, ok bool) {
	name := os.Getenv(EnvAs)
	return c.Worker(name), name != "" && os.Getenv(EnvChannel) == c.Name()
}

// Say sends a message from a command that the worker itself runs.
func (w Worker) Say(ctx context.Context, m Message) (*eventlog.Record, error) {
	if m.By != w.Name {
		return nil, exit.Errorf(exit.Usage, "a worker speaks under its own name; give --as %s", w.Name)
	}
	if sent, err := w.Channel.Send(m); !fsx.Unwritable(err) {
		return sent, err
	}
	log, err := w.Channel.Open()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	letter, _ := json.Marshal(m) // it holds only text
	file := filepath.Join(w.File(Outbox), strconv.FormatInt(time.Now().UnixNano(), 10)+letterEnding)
	if err := fsx.WriteFile(file, letter, 0o600); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, pickUpLimit)
	defer cancel()
	var sent eventlog.Record
	err = w.Channel.follow(ctx, log, log.End(), func(record *eventlog.Record) (done bool) {
		sent = *record
		return record.Kind == eventlog.Message && record.By == w.Name && record.Event().Text == m.Text
	}, func() error { return nil })
	if err != nil {
		return nil, fmt.Errorf("the message waits in %s: %w", file, err)
	}
	return &sent, nil
}

// EmptyOutbox sends the messages that the worker has left for its supervisor, oldest first.
func (w Worker) EmptyOutbox() {
	entries, _ := os.ReadDir(w.File(Outbox)) // the worker may have removed it
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != letterEnding || !entry.Type().IsRegular() {
			continue
		}
		var m Message
		letter, err := fsx.ReadFile(os.DirFS(w.File(Outbox)), entry.Name(), eventlog.MaxTextBytes)
		if os.Remove(filepath.Join(w.File(Outbox), entry.Name())) == nil && err == nil && json.Unmarshal(letter, &m) == nil {
			m.By = w.Name
			_, _ = w.Channel.Send(m) // the sender is watching the log for it
		}
	}
}
