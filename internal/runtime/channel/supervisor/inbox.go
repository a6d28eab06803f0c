package supervisor

import (
	"slices"
	"strconv"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// An input is a message or an interrupt that is due a turn.
type input struct {
	seq  int64
	text string
}

// An inbox is the inputs that a worker has yet to take.
type inbox struct {
	worker channel.Worker
	policy channel.InboxPolicy
	log    *eventlog.Reader
	offset int64
	// cursor is the last input that the worker took before it was spawned this time, and
	// spawnSeq the number of the event that spawned it.
	cursor, spawnSeq int64

	messages, interrupts []input
}

func openInbox(worker channel.Worker, policy channel.InboxPolicy, spawnSeq int64) (*inbox, error) {
	log, err := worker.Channel.Open()
	if err != nil {
		return nil, err
	}
	cursor, _ := strconv.ParseInt(worker.Read(channel.CursorFile), 10, 64) // a new worker has none
	return &inbox{worker: worker, policy: policy, log: log, offset: log.After(cursor), cursor: cursor, spawnSeq: spawnSeq}, nil
}

// collect reads what has been appended.
func (b *inbox) collect() error {
	if err := b.log.Refresh(); err != nil {
		return err
	}
	for record := range b.log.Forward(b.offset) {
		if record.By != b.worker.Name && record.Seq > b.cursor {
			b.consider(record)
		}
	}
	b.offset = b.log.End()
	return b.log.Err()
}

func (b *inbox) consider(record *eventlog.Record) {
	// Of the messages from before the spawn, the worker takes only those addressed to it.
	fresh := record.Seq > b.spawnSeq
	switch record.Kind {
	case eventlog.Message:
		if !fresh && !record.Mentions(b.worker.Name) {
			return
		}
		// Other workers' replies are left out, or two would answer each other for ever.
		event := record.Event()
		broadcast := len(event.To) == 0 && event.Origin != "" && event.Origin != "worker"
		if slices.Contains(event.To, b.worker.Name) || broadcast && fresh && b.policy == channel.BroadcastAndExplicit {
			b.messages = append(b.messages, input{event.Seq, event.Text})
		}
	case eventlog.InterruptRequested:
		if event := record.Event(); fresh && event.Worker == b.worker.Name {
			b.interrupts = append(b.interrupts, input{event.Seq, event.Message})
		}
	case eventlog.Undeliverable:
		// Its sender was told that it failed, so it must not run later.
		if event := record.Event(); event.TargetWorker == b.worker.Name {
			b.messages = slices.DeleteFunc(b.messages, func(message input) bool { return message.seq == event.MessageSeq })
		}
	}
}

// take returns the next input, interrupts first. It saves the cursor, so that the worker does
// not take that input again if it is spawned anew.
func (b *inbox) take() (next input, err error) {
	queue := &b.messages
	if len(b.interrupts) > 0 {
		queue = &b.interrupts
	}
	next, (*queue)[0] = (*queue)[0], input{} // or the queue would keep the text alive
	*queue = (*queue)[1:]
	if len(b.messages) > 0 && b.messages[0].seq < next.seq {
		return next, nil
	}
	return next, eventlog.Overwrite(b.worker.File(channel.CursorFile), strconv.FormatInt(next.seq, 10))
}

func (b *inbox) empty() bool { return len(b.messages)+len(b.interrupts) == 0 }
