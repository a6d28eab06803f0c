package channel

import (
	"errors"
	"fmt"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// DeliveryMode says what a message's recipients must be.
type DeliveryMode string

// The delivery modes.
const (
	AppendOnly           DeliveryMode = "appendOnly"
	RequireKnownWorker   DeliveryMode = "requireKnownWorker"
	RequireRunningWorker DeliveryMode = "requireRunningWorker"
)

// Why a message is undeliverable.
const (
	workerUnknown  = "worker-unknown"
	workerTerminal = "worker-terminal"
)

// A Message is text from one name to others, or to everyone.
type Message struct {
	By   string
	To   []string
	Text string
	Mode DeliveryMode
}

// Send appends a message. If the mode refuses a recipient, the message is
// recorded as undeliverable to it, and both the record and an error return.
func (c Channel) Send(m Message) (*eventlog.Record, error) {
	if err := CheckAuthor(m.By); err != nil {
		return nil, err
	}
	var refusals []error
	records, err := c.Update(func(log *eventlog.Reader, seq int64) ([]eventlog.Event, error) {
		events := []eventlog.Event{{Kind: eventlog.Message, By: m.By, Text: m.Text, To: m.To, Origin: eventlog.FromCommand}}
		if m.Mode != RequireKnownWorker && m.Mode != RequireRunningWorker {
			return events, nil
		}
		workers := c.summarize(log).Workers
		for _, name := range m.To {
			if reason, err := c.Worker(name).refuses(workers[name], m.Mode); err != nil {
				refusals = append(refusals, fmt.Errorf("not delivered: %w", err))
				events = append(events, eventlog.Event{Kind: eventlog.Undeliverable, By: m.By, TargetWorker: name, MessageSeq: seq, Reason: reason, Origin: eventlog.FromCommand})
			}
		}
		return events, nil
	})
	if err != nil {
		return nil, err
	}
	return &records[0], errors.Join(refusals...)
}

func (w Worker) refuses(state *workerState, mode DeliveryMode) (reason string, err error) {
	switch {
	case state == nil:
		return workerUnknown, fmt.Errorf("channel %s has no worker %q", w.Channel.Name(), w.Name)
	case mode == RequireRunningWorker && (state.Stopped || w.vanished()):
		return workerTerminal, w.stoppedError()
	}
	return "", nil
}

func (w Worker) stoppedError() error {
	return fmt.Errorf("worker %q has stopped; its log is %s", w.Name, w.File(LogFile))
}

// Interrupt asks a running worker to drop its turn and take up text, ahead
// of its queue.
func (w Worker) Interrupt(by, text string) (eventlog.Record, error) {
	request := eventlog.Event{Kind: eventlog.InterruptRequested, By: by, Worker: w.Name, Reason: "user", Message: text}
	return w.Channel.write(request, func(log *eventlog.Reader) error {
		_, err := w.refuses(w.Channel.summarize(log).Workers[w.Name], RequireRunningWorker)
		return err
	})
}
