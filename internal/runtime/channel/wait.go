package channel

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// A Wait says which events end a wait.
type Wait struct {
	Filter
	As string
	// All waits for an event from each of From.
	All             bool
	IncludeProgress bool
	// Since, if set, admits every event numbered above it. Otherwise the wait
	// begins at the latest message that As sent.
	Since *int64
	// Note, if set, is told of the refused calls of each turn whose end or answer matches.
	Note func(string)
}

// wakingKinds end a wait that names no kinds.
func wakingKinds() []eventlog.Kind {
	return []eventlog.Kind{eventlog.Create, "join", "leave", eventlog.Message, eventlog.Thread, eventlog.Context,
		eventlog.Channel, eventlog.Spawned, eventlog.Killed, "respawned", eventlog.Done, eventlog.Error}
}

type waiter struct {
	Wait
	channel Channel
	state   *summary
	// start is the offset from which events count, for authors who were asked no question.
	start     int64
	questions map[string]*question
	// pending are the authors still waited for. If they are workers and stop, the wait fails.
	pending []string
	resume  int64 // where the same wait last ended
	// repeatable is set for a wait on the end of particular turns. Run again, it gives the
	// same answer, so it needs no bookmark.
	repeatable bool
}

// Wait passes the first matching event to show, or with All every match until
// each author has had one. It fails when the workers that it waits for stop.
func (c Channel) Wait(ctx context.Context, wait Wait, show func(*eventlog.Record)) error {
	log, err := c.Open()
	if err != nil {
		return err
	}
	defer log.Close()
	if err := wait.prepare(c, log); err != nil {
		return err
	}
	if len(wait.Kinds) == 0 {
		wait.Kinds = wakingKinds()
	}
	if wait.IncludeProgress {
		wait.Kinds = append(wait.Kinds, eventlog.Progress)
	}
	w := &waiter{Wait: wait, channel: c, state: c.summarize(log), pending: slices.Clone(wait.From)}
	err = c.follow(ctx, log, w.begin(log), func(record *eventlog.Record) (done bool) {
		w.state.apply(record)
		if !w.counts(record) || record.By == w.As || !w.admits(record) {
			return false
		}
		show(record)
		if w.Note != nil && w.state.Workers[record.Speaker()] != nil && record.Kind != eventlog.Progress {
			noteRefusals(log, record, w.Note)
		}
		w.pending = slices.DeleteFunc(w.pending, func(name string) bool { return name == record.By || name == record.Speaker() })
		if w.All && len(w.pending) > 0 {
			return false
		}
		w.saveBookmark(record.End)
		return true
	}, func() error { return c.checkAlive(w.state, w.pending, w.All) })
	return timeoutError(err, w.pending)
}

func timeoutError(err error, pending []string) error {
	switch {
	case !errors.Is(err, context.DeadlineExceeded):
		return err
	case len(pending) == 0:
		return exit.Errorf(exit.Timeout, "timeout: no matching event")
	}
	return exit.Errorf(exit.Timeout, "timeout: still waiting on %s", strings.Join(pending, ","))
}

// begin settles where the wait starts, and returns the earliest such offset.
func (w *waiter) begin(log *eventlog.Reader) int64 {
	if w.Since != nil {
		w.start = log.After(*w.Since)
		return w.start
	}
	w.start = log.End()
	w.questions = w.findQuestions(log)
	earliest := w.start
	for name, q := range w.questions {
		earliest = min(earliest, q.end)
		if len(w.From) == 0 && name != everyone && w.awaitsTurn() {
			w.pending = append(w.pending, name)
		}
	}
	if len(w.From) == 0 {
		w.start = earliest
	}
	w.repeatable = w.awaitsTurn() && (w.All || len(w.pending) <= 1)
	if !w.repeatable {
		w.resume = w.readBookmark()
	}
	return earliest
}

func (w *waiter) counts(record *eventlog.Record) bool {
	if w.Since != nil {
		return record.Seq > *w.Since
	}
	worker := w.state.Workers[record.Speaker()]
	if worker != nil && record.Seq < worker.SpawnedAt && record.Event().EndsWorker() {
		return false // it has been spawned again since
	}
	if q := w.questions[record.Speaker()]; q != nil {
		return q.answeredBy(record) && record.End > w.resume
	}
	return record.End > max(w.start, w.resume)
}

// awaitsTurn reports whether the wait is only for the end of a turn, or of a worker.
func (w *waiter) awaitsTurn() bool {
	return !slices.ContainsFunc(w.Kinds, func(kind eventlog.Kind) bool {
		return kind != eventlog.TurnFinished && kind != eventlog.Done && kind != eventlog.Error && kind != eventlog.Killed
	})
}

// bookmarkFile holds the offset at which the same wait last ended. The next one goes on from
// there, so that a loop of waits sees each event once.
func (w *waiter) bookmarkFile() string {
	sum := sha256.Sum256(fmt.Append(nil, w.As, w.Kinds, w.From, w.To, w.Thread, w.Action, w.All))
	return filepath.Join(w.channel.Dir, fmt.Sprintf(".wait-%x", sum[:8]))
}

func (w *waiter) readBookmark() int64 {
	data, _ := os.ReadFile(w.bookmarkFile())
	offset, _ := strconv.ParseInt(string(data), 10, 64)
	return min(offset, w.state.End)
}

func (w *waiter) saveBookmark(offset int64) {
	if len(w.questions) > 0 && !w.repeatable {
		_ = eventlog.Overwrite(w.bookmarkFile(), strconv.FormatInt(offset, 10)) // a reader may have no right to write
	}
}

// checkAlive fails once a wait for the named workers can no longer succeed: with eachNeeded
// when any of them has stopped, and otherwise when all have.
func (c Channel) checkAlive(state *summary, names []string, eachNeeded bool) error {
	var stopped []error
	for _, name := range names {
		worker, known := c.Worker(name), state.Workers[name]
		switch {
		case known == nil:
		case known.Stopped && (known.OpenTurn == 0 || !worker.Running()):
			stopped = append(stopped, worker.stoppedError(known))
		case !known.Stopped && worker.vanished() && worker.recordCrash() != nil:
			// The crash could not be recorded. Otherwise the wait would read that event next,
			// and end on it.
			stopped = append(stopped, worker.stoppedError(known))
		}
	}
	if eachNeeded || len(stopped) == len(names) {
		return errors.Join(stopped...)
	}
	return nil
}
