package supervisor

import (
	"strconv"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// An inbox keeps a worker's queue up with the log.
type inbox struct {
	*channel.Queue
	worker channel.Worker
	log    *eventlog.Reader
	offset int64
}

func openInbox(worker channel.Worker, policy channel.InboxPolicy, spawnSeq int64) (*inbox, error) {
	log, err := worker.Channel.Open()
	if err != nil {
		return nil, err
	}
	queue := worker.NewQueue(policy == channel.BroadcastAndExplicit, spawnSeq)
	return &inbox{Queue: queue, worker: worker, log: log, offset: queue.Start(log)}, nil
}

// collect reads what has been appended.
func (b *inbox) collect() error {
	if err := b.log.Refresh(); err != nil {
		return err
	}
	for record := range b.log.Forward(b.offset) {
		b.Consider(record)
	}
	b.offset = b.log.End()
	return b.log.Err()
}

// take returns the next input, interrupts first. It saves the cursor, so that the worker does
// not take that input again if it is spawned anew.
func (b *inbox) take() (next channel.Input, err error) {
	queue := &b.Messages
	if len(b.Interrupts) > 0 {
		queue = &b.Interrupts
	}
	next, (*queue)[0] = (*queue)[0], channel.Input{} // or the queue would keep the text alive
	*queue = (*queue)[1:]
	if len(b.Messages) > 0 && b.Messages[0].Seq < next.Seq {
		return next, nil
	}
	return next, eventlog.Overwrite(b.worker.File(channel.CursorFile), strconv.FormatInt(next.Seq, 10))
}

func (b *inbox) empty() bool { return len(b.Messages)+len(b.Interrupts) == 0 }
