package supervisor

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
)

const (
	// A client can miss an interrupt that comes as it is beginning the turn.
	interruptEvery = time.Second
	// unansweredAfter is how many interrupts go by before the channel hears of it.
	unansweredAfter = 10
	settleTime      = 500 * time.Millisecond
)

// A turn is the client's work on one input.
type turn struct {
	input   int64
	started time.Time
	// interrupts counts the requests to end it, and interrupted is the latest.
	interrupts  int
	interrupted time.Time
}

// advance begins the next turn, or interrupts the open one, as the inbox asks.
func (s *supervisor) advance() {
	interrupting := len(s.inbox.Interrupts) > 0
	switch {
	case s.fault != nil:
	case s.turn == nil && !s.inbox.empty():
		s.beginTurn(interrupting)
	case s.turn != nil && interrupting && time.Since(s.turn.interrupted) >= interruptEvery:
		s.turn.interrupted = time.Now()
		s.session.Interrupt()
		if s.turn.interrupts++; s.turn.interrupts == unansweredAfter {
			warning := s.warning("interrupt_unanswered")
			warning.Message = "the client does not obey the interrupt; `channel kill` stops it"
			s.record(warning)
		}
	}
}

func (s *supervisor) beginTurn(byInterrupt bool) {
	next, err := s.inbox.take()
	var events []eventlog.Event
	if byInterrupt {
		taken := eventlog.Event{
			Kind: eventlog.Interrupted, By: s.worker.Name, Worker: s.worker.Name, Reason: "user",
			Method: "stdin", Outcome: "no-active-turn",
		}
		if s.aborted != "" {
			taken.TurnID, taken.Outcome = s.aborted, "interrupted"
		}
		events = append(events, taken)
	}
	s.fault = err
	s.record(append(events, s.worker.TurnEvent(eventlog.TurnStarted, next.Seq, ""))...)
	s.turn, s.idle, s.aborted = &turn{input: next.Seq, started: time.Now()}, nil, ""
	s.session.Prompt(strings.TrimSpace(next.Text))
}

// Identified implements provider.Listener.
func (s *supervisor) Identified(id string, isThread bool) {
	s.sessionID = id
	s.fault = cmp.Or(s.fault, s.worker.Write(channel.SessionFile, id))
	if isThread {
		s.fault = cmp.Or(s.fault, s.worker.Write(channel.ThreadFile, id))
	}
}

// Said implements provider.Listener.
func (s *supervisor) Said(text string) {
	if strings.TrimSpace(text) != "" {
		s.record(eventlog.Event{Kind: eventlog.Message, By: s.worker.Name, Text: s.fit(text)})
	}
}

// fit cuts a text down to what an event can carry.
func (s *supervisor) fit(text string) string {
	if len(text) <= eventlog.MaxTextBytes {
		return text
	}
	note := "\n[cut here; the whole text is in " + s.worker.File(channel.LogFile) + "]"
	return strings.ToValidUTF8(text[:eventlog.MaxTextBytes-len(note)], "") + note
}

// Progressed implements provider.Listener.
func (s *supervisor) Progressed(progress eventlog.Call) {
	detail, _ := json.Marshal(progress) // it holds only strings
	s.record(eventlog.Event{Kind: eventlog.Progress, By: s.worker.Name, Detail: detail})
}

// TurnEnded implements provider.Listener. The next turn begins only after
// this, so no result can be taken for another turn's.
func (s *supervisor) TurnEnded(result provider.Result) {
	if s.turn == nil {
		return
	}
	s.worker.EmptyOutbox()
	if place, _ := s.worker.Workplace(); place != nil {
		_, _ = s.worker.NoteChanges(place, false) // only status reads them
	}
	took := cmp.Or(result.Duration, time.Since(s.turn.started))
	verdict := eventlog.Event{
		Kind: eventlog.Done, By: s.worker.Name, DurationMS: float64(took.Milliseconds()),
		CostUSD: result.CostUSD, Tokens: result.Tokens, NumTurns: result.Rounds,
	}
	finished := s.worker.TurnEvent(eventlog.TurnFinished, s.turn.input, eventlog.OutcomeDone)
	switch {
	case result.Failure == "":
		s.record(verdict, finished)
	case s.turn.interrupts > 0:
		finished.Outcome, s.aborted = eventlog.OutcomeAborted, finished.TurnID
		s.record(finished)
	default:
		verdict.Kind, verdict.Message, finished.Outcome = eventlog.Error, s.fit(result.Failure), eventlog.OutcomeError
		s.record(verdict, finished)
	}
	s.turn, s.idle, s.answered = nil, after(s.plan.IdleTimeoutMS), true
	s.settled = time.After(settleTime)
}
