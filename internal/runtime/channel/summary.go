package channel

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// A summary is what commands need of a whole log. A long log's is kept in a
// file that may be deleted at any time, so that each event is read once.
type summary struct {
	End      int64 // how far the log was read
	LastTime string
	Events   int
	Title    string
	Context  []eventlog.ContextEntry
	Workers  map[string]*workerState
	// LastInput is the offset after each author's latest message or interrupt.
	LastInput map[string]int64
}

// workerState is what the log says of a worker. Turns go by their input's number.
type workerState struct {
	Stopped    bool
	Broadcasts bool
	SpawnedAt  int64
	OpenTurn   int64
	LatestTurn int64
	// EarlierLife is the latest turn from before it was last spawned.
	EarlierLife int64
}

const (
	summaryFile = ".summary-1" // the number changes with the format
	// worthKeeping is the length of a scan that the next command is spared.
	worthKeeping = 128 << 10
)

func (c Channel) summarize(log *eventlog.Reader) *summary {
	path := filepath.Join(c.Dir, summaryFile)
	s := keptSummary(path, log)
	from := s.End
	for record := range log.Forward(from) {
		s.apply(record)
	}
	if s.End-from > worthKeeping && log.Err() == nil {
		s.LastTime = log.Last().Time
		data, _ := json.Marshal(s)
		_ = os.WriteFile(path, data, 0o600) // a reader may have no right to write
	}
	return s
}

// keptSummary returns the stored summary if it fits the log, else an empty one.
func keptSummary(path string, log *eventlog.Reader) *summary {
	var kept summary
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &kept) == nil && kept.End <= log.End() {
		for record := range log.Backward(kept.End) {
			if record.Event().Time == kept.LastTime && kept.Workers != nil && kept.LastInput != nil {
				return &kept
			}
			break
		}
	}
	return &summary{Workers: map[string]*workerState{}, LastInput: map[string]int64{}}
}

// apply takes in a record, unless it has been read before.
func (s *summary) apply(record *eventlog.Record) {
	if record.Offset < s.End {
		return
	}
	s.End = record.End
	s.Events++
	switch record.Kind {
	case eventlog.Message, eventlog.InterruptRequested:
		s.LastInput[record.By] = record.End
	case eventlog.Create:
		s.Context = changeContext(nil, ContextAdd, record.Event().Context)
	case eventlog.Context:
		if event := record.Event(); event.Thread == "" {
			s.Context = changeContext(s.Context, event.Action, event.Context)
		}
	case eventlog.Channel:
		if event := record.Event(); event.Action == "title" {
			s.Title = event.Title.Text
		}
	case eventlog.Spawned:
		event := record.Event()
		worker := s.worker(event.About())
		*worker = workerState{Broadcasts: InboxPolicy(event.InboxPolicy) == BroadcastAndExplicit, LatestTurn: worker.LatestTurn}
		worker.SpawnedAt, worker.EarlierLife = record.Seq, worker.LatestTurn
	case eventlog.TurnStarted:
		worker, input := s.worker(record.By), record.Event().InputSeq
		worker.OpenTurn, worker.LatestTurn = input, max(worker.LatestTurn, input)
	case eventlog.TurnFinished:
		s.worker(record.By).OpenTurn = 0
	case eventlog.Killed, eventlog.Error, eventlog.Done:
		if event := record.Event(); event.EndsWorker() {
			s.worker(event.About()).Stopped = true
		}
	}
}

func (s *summary) worker(name string) *workerState {
	if s.Workers[name] == nil {
		s.Workers[name] = new(workerState)
	}
	return s.Workers[name]
}
