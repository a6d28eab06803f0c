package channel

import (
	"slices"
	"strconv"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// An Input is a message or an interrupt that is due a turn.
type Input struct {
	Seq  int64
	Text string
}

// A Queue is the inputs that a worker has yet to take.
type Queue struct {
	Messages, Interrupts []Input

	name       string
	broadcasts bool
	// cursor is the last input that the worker had taken when the queue was made, and
	// spawnSeq the number of the event that spawned it.
	cursor, spawnSeq int64
}

// NewQueue returns an empty queue, which takes events from the worker's cursor on.
func (w Worker) NewQueue(broadcasts bool, spawnSeq int64) *Queue {
	cursor, _ := strconv.ParseInt(w.Read(CursorFile), 10, 64) // a new worker has none
	return &Queue{name: w.Name, broadcasts: broadcasts, cursor: cursor, spawnSeq: spawnSeq}
}

// Start is the offset from which the queue must see the log's events.
func (q *Queue) Start(log *eventlog.Reader) int64 { return log.After(q.cursor) }

// Consider takes in the next event of the log.
func (q *Queue) Consider(record *eventlog.Record) {
	if record.By == q.name || record.Seq <= q.cursor {
		return
	}
	// Of the messages from before the spawn, the worker takes only those addressed to it.
	fresh := record.Seq > q.spawnSeq
	switch record.Kind {
	case eventlog.Message:
		if (!fresh || !q.broadcasts) && !record.Mentions(q.name) {
			return
		}
		// Other workers' replies are left out, or two would answer each other for ever.
		event := record.Event()
		broadcast := len(event.To) == 0 && event.Origin != "" && event.Origin != "worker"
		if slices.Contains(event.To, q.name) || broadcast && fresh && q.broadcasts {
			q.Messages = append(q.Messages, Input{event.Seq, event.Text})
		}
	case eventlog.InterruptRequested:
		if event := record.Event(); fresh && event.Worker == q.name {
			q.Interrupts = append(q.Interrupts, Input{event.Seq, event.Message})
		}
	case eventlog.Undeliverable:
		// Its sender was told that it failed, so it must not run later.
		if event := record.Event(); event.TargetWorker == q.name {
			q.Messages = slices.DeleteFunc(q.Messages, func(message Input) bool { return message.Seq == event.MessageSeq })
		}
	}
}

// fillQueues reads the log once for the queues of any number of workers, given by name.
func fillQueues(log *eventlog.Reader, queues map[string]*Queue) {
	// A few queues each pass over most events without parsing them. With more, as when many
	// workers have fallen asleep, it is quicker to parse an event and see whom it is for.
	const few = 8
	var all, listeners []string
	start := log.End()
	for name, queue := range queues {
		if all, start = append(all, name), min(start, queue.Start(log)); queue.broadcasts {
			listeners = append(listeners, name)
		}
	}
	for record := range log.Forward(start) {
		names := all
		if len(all) > few {
			names = addressees(record, listeners)
		}
		for _, name := range names {
			if queue := queues[name]; queue != nil {
				queue.Consider(record)
			}
		}
	}
}

// addressees names the workers whose queues an event may change. listeners take broadcasts.
func addressees(record *eventlog.Record, listeners []string) []string {
	switch record.Kind {
	case eventlog.Message:
		if to := record.Event().To; len(to) > 0 {
			return slices.Compact(slices.Sorted(slices.Values(to)))
		}
		return listeners
	case eventlog.InterruptRequested:
		return []string{record.Event().Worker}
	case eventlog.Undeliverable:
		return []string{record.Event().TargetWorker}
	}
	return nil
}
