package channel

import (
	"cmp"
	"context"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// anyRecipient as Filter.To admits whatever is addressed to somebody.
const anyRecipient = "exclusive"

// A Filter admits the events that pass each test that is set.
type Filter struct {
	Kinds []eventlog.Kind
	From  []string
	// To admits events for this name, and those for everyone.
	To             string
	Thread, Action string
	NoProgress     bool

	// threadKeys are all the keys that Thread has had.
	threadKeys []string
}

// prepare checks the filter against the channel and looks up its thread.
func (f *Filter) prepare(c Channel, log *eventlog.Reader) error {
	if f.Thread == "" && f.Action == "" {
		return nil
	}
	board, err := c.readBoard(log)
	if err != nil {
		return err
	}
	f.threadKeys = []string{f.Thread}
	if thread := board.byKey[f.Thread]; thread != nil {
		f.threadKeys = append([]string{thread.Key}, thread.Aliases...)
	}
	return nil
}

func (f *Filter) admits(record *eventlog.Record) bool {
	switch {
	case f.NoProgress && record.Kind == eventlog.Progress,
		len(f.Kinds) > 0 && !slices.Contains(f.Kinds, record.Kind),
		len(f.From) > 0 && !slices.Contains(f.From, record.By) && !slices.Contains(f.From, record.Speaker()):
		return false
	}
	return f.admitsThread(record) && f.admitsRecipient(record) && record.Whole()
}

func (f *Filter) admitsRecipient(record *eventlog.Record) bool {
	if f.To == "" {
		return true
	}
	to := record.Event().To
	if f.To == anyRecipient {
		return len(to) > 0
	}
	return len(to) == 0 || slices.Contains(to, f.To)
}

func (f *Filter) admitsThread(record *eventlog.Record) bool {
	if f.Thread == "" && f.Action == "" {
		return true
	}
	if record.Kind != eventlog.Thread {
		return false
	}
	event := record.Event()
	if f.Thread != "" && !slices.Contains(f.threadKeys, event.Thread) {
		return false
	}
	if event.Action == actionRename && !slices.Contains(f.threadKeys, event.NewThread) {
		f.threadKeys = append(f.threadKeys, event.NewThread)
	}
	return f.Action == "" || event.Action == f.Action
}

// A Query selects events to read.
type Query struct {
	Filter
	Since int64 // only events numbered above this
	Last  int   // only so many of the latest; 0 for all
	// Follow goes on to new events, and calls CaughtUp before each pause.
	Follow   bool
	CaughtUp func() error
}

// Read passes the selected events to show, oldest first.
func (c Channel) Read(ctx context.Context, q Query, show func(*eventlog.Record)) error {
	log, err := c.Open()
	if err != nil {
		return err
	}
	defer log.Close()
	if err := q.prepare(c, log); err != nil {
		return err
	}
	visit := func(record *eventlog.Record) (done bool) {
		if q.selects(record) {
			show(record)
		}
		return false
	}
	if q.Follow {
		return c.follow(ctx, log, q.start(log), visit, q.CaughtUp)
	}
	for record := range log.Forward(q.start(log)) {
		visit(record)
	}
	return log.Err()
}

func (q *Query) selects(record *eventlog.Record) bool {
	return (q.Since == 0 || record.Seq > q.Since) && q.admits(record)
}

// start finds the first selected event without reading the older ones.
func (q *Query) start(log *eventlog.Reader) int64 {
	if q.Last <= 0 {
		return log.After(q.Since)
	}
	start, wanted := log.End(), q.Last
	for record := range log.Backward(log.End()) {
		if q.selects(record) {
			if start, wanted = record.Offset, wanted-1; wanted == 0 {
				break
			}
		}
	}
	return start
}

// follow visits the events from an offset on, present and future, until visit
// is done. Before each pause it calls caughtUp, whose error ends it.
func (c Channel) follow(
	ctx context.Context, log *eventlog.Reader, offset int64, visit func(*eventlog.Record) (done bool), caughtUp func() error,
) error {
	var changed <-chan struct{}
	for {
		removed := log.Refresh()
		for record := range log.Forward(offset) {
			if visit(record) {
				return nil
			}
		}
		offset = max(offset, log.End())
		if err := cmp.Or(log.Err(), removed); err != nil {
			return err
		}
		if err := caughtUp(); err != nil {
			return err
		}
		if changed == nil {
			// Look once more, for what came before the watch began.
			var stop func()
			changed, stop = eventlog.WatchBriefly(c.Path())
			defer stop()
			continue
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
