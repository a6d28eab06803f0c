package channel

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// A summary is what commands need to know of a whole log. For a long log it is cached in a
// file, so that each event is read only once. The file may be deleted at any time.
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

// workerState is what the log says of a worker. A turn is identified by the sequence number of
// the message or interrupt that it answers.
type workerState struct {
	Stopped    bool
	StopReason string
	InWorktree bool
	SessionID  string
	Broadcasts bool
	SpawnedAt  int64
	OpenTurn   int64
	LatestTurn int64
	// TurnBeforeRespawn is the latest turn from before the worker was last spawned.
	TurnBeforeRespawn int64
	activityState
}

const (
	summaryFile = ".summary-2" // the number changes with the format
	// minCachedBytes is how much of the log must be read before the summary is cached again.
	minCachedBytes = 128 << 10
)

func (c Channel) summarize(log *eventlog.Reader) *summary {
	path := filepath.Join(c.Dir, summaryFile)
	s := cachedSummary(path, log)
	from := s.End
	for record := range log.Forward(from) {
		s.apply(record)
	}
	if s.End-from > minCachedBytes && log.Err() == nil {
		s.LastTime = log.Last().Time
		data, _ := json.Marshal(s)
		_ = os.WriteFile(path, data, 0o600) // a reader may have no right to write
	}
	return s
}

// cachedSummary returns the stored summary if it fits the log, else an empty one.
func cachedSummary(path string, log *eventlog.Reader) *summary {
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
		if worker := s.Workers[record.By]; worker != nil && record.Mentions("question") && record.Event().Question {
			worker.Question = record.Offset
		}
	case eventlog.Progress:
		if worker := s.Workers[record.By]; worker != nil {
			worker.noteCall(record)
		}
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
		earlier := *worker
		*worker = workerState{Broadcasts: InboxPolicy(event.InboxPolicy) == BroadcastAndExplicit, LatestTurn: worker.LatestTurn}
		if event.SessionID != "" && event.SessionID == earlier.SessionID {
			worker.activityState = earlier.activityState // the conversation goes on
		}
		worker.Spawn, worker.SessionID, worker.InWorktree = record.Offset, event.SessionID, event.Branch != ""
		worker.SpawnedAt, worker.TurnBeforeRespawn = record.Seq, worker.LatestTurn
	case eventlog.TurnStarted:
		worker, input := s.worker(record.By), record.Event().InputSeq
		worker.OpenTurn, worker.LatestTurn = input, max(worker.LatestTurn, input)
		worker.LatestCall, worker.Question = 0, 0
	case eventlog.TurnFinished:
		worker := s.worker(record.By)
		if worker.OpenTurn = 0; worker.InWorktree {
			worker.Edits = nil // between turns git knows better
		}
	case eventlog.Killed, eventlog.Error, eventlog.Done:
		if event := record.Event(); event.EndsWorker() {
			worker := s.worker(event.About())
			worker.Stopped, worker.StopReason = true, cmp.Or(event.Reason, "exit")
		} else if worker := s.Workers[record.By]; worker != nil && (event.Tokens > 0 || event.CostUSD > 0) {
			worker.Verdict = record.Offset
		}
	}
}

func (s *summary) worker(name string) *workerState {
	if s.Workers[name] == nil {
		s.Workers[name] = new(workerState)
	}
	return s.Workers[name]
}
