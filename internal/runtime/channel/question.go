package channel

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// everyone is the key, in a map of questions, of a message that was sent to all.
const everyone = ""

// A question is the latest message or interrupt that the waiting agent sent to one recipient.
// The wait is for what the recipient does in answer to it.
type question struct {
	seq, end int64
	// queued is set if the recipient is a worker, and begun once it has started its turn on
	// this question. What it says before then belongs to older turns.
	queued bool
	begun  bool
}

// answeredBy reports whether an event of the recipient's can be the answer.
// It must see them in order.
func (q *question) answeredBy(record *eventlog.Record) bool {
	if record.End <= q.end {
		return false
	}
	switch record.Kind {
	case eventlog.TurnStarted:
		q.queued = true // only workers have turns
		q.begun = q.begun || record.Event().InputSeq == q.seq
	case eventlog.Message, eventlog.Progress, eventlog.Done, eventlog.Error, eventlog.TurnFinished:
	default:
		return true
	}
	return !q.queued || q.begun || record.Event().EndsWorker() || record.Event().Origin == eventlog.FromCommand
}

// findQuestions returns the waiter's latest input to each of From, or without
// From to each recipient of its latest input.
func (w *waiter) findQuestions(log *eventlog.Reader) map[string]*question {
	questions := map[string]*question{}
	open := slices.Clone(w.From)
	for record := range log.Backward(w.state.LastInput[w.As]) {
		isInput := record.Kind == eventlog.Message || record.Kind == eventlog.InterruptRequested
		if record.By != w.As || !isInput || !w.mayConcern(record, open) {
			continue
		}
		for _, name := range w.recipients(record.Event()) {
			if len(w.From) > 0 && !slices.Contains(open, name) {
				continue
			}
			open = slices.DeleteFunc(open, func(other string) bool { return other == name })
			// Ignore a question that the worker took before it was last spawned.
			if worker := w.state.Workers[name]; worker == nil || record.Seq > worker.TurnBeforeRespawn {
				questions[name] = &question{seq: record.Seq, end: record.End, queued: worker != nil}
			}
		}
		if len(open) == 0 {
			break
		}
	}
	dropUndelivered(log, questions)
	return questions
}

// mayConcern is a quick test of whether an input may be for one of the names, so that a long
// search need not parse every input.
func (w *waiter) mayConcern(input *eventlog.Record, names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		worker := w.state.Workers[name]
		return input.Mentions(name) || (worker == nil || worker.Broadcasts) && !bytes.Contains(input.Line, []byte(`,"to":`))
	})
}

// recipients are those who may answer an input.
func (w *waiter) recipients(input *eventlog.Event) []string {
	switch {
	case input.Kind == eventlog.InterruptRequested:
		return []string{input.Worker}
	case len(input.To) > 0:
		return input.To
	}
	names := []string{everyone}
	for _, name := range w.From {
		if w.state.Workers[name] == nil {
			names = append(names, name)
		}
	}
	for name, worker := range w.state.Workers {
		if worker.Broadcasts && input.Seq > worker.SpawnedAt && name != w.As {
			names = append(names, name)
		}
	}
	return names
}

// dropUndelivered forgets the questions that were not delivered. The events that say so
// directly follow the question in the log.
func dropUndelivered(log *eventlog.Reader, questions map[string]*question) {
	for name, q := range questions {
		for record := range log.Forward(q.end) {
			if record.Kind != eventlog.Undeliverable {
				break
			}
			if event := record.Event(); event.TargetWorker == name && event.MessageSeq == q.seq {
				delete(questions, name)
			}
		}
	}
}

// Answer waits for the worker's turn on an input and returns its last
// message. A turn that fails, is aborted or says nothing is an error. The turn's
// refused calls, and the messages that the worker sends the asker meanwhile, go to note.
func (w Worker) Answer(ctx context.Context, input *eventlog.Record, note func(string)) (string, error) {
	log, err := w.Channel.Open()
	if err != nil {
		return "", err
	}
	defer log.Close()
	state := w.Channel.summarize(log)
	q := question{seq: input.Seq, end: input.End, queued: true}
	var answer, failure, outcome string
	err = w.Channel.follow(ctx, log, input.End, func(record *eventlog.Record) (done bool) {
		state.apply(record)
		if record.Speaker() != w.Name || !q.answeredBy(record) {
			return false
		}
		switch record.Kind {
		case eventlog.Message:
			if event := record.Event(); event.Origin != eventlog.FromCommand {
				answer = event.Text
			} else if len(event.To) == 0 || slices.Contains(event.To, input.By) {
				note(w.Name + map[bool]string{false: " says: ", true: " asks: "}[event.Question] + event.Text)
				if event.Question {
					answer = event.Text
				}
			}
		case eventlog.Progress:
			if isRefusal(record) {
				note(describeRefusal(record))
			}
		case eventlog.Error:
			failure = record.Event().Message
		case eventlog.TurnFinished:
			outcome = record.Event().Outcome
		}
		return outcome != ""
	}, func() error { return w.Channel.checkAlive(state, []string{w.Name}, true) })
	switch {
	case err != nil:
		return "", timeoutError(err, []string{w.Name})
	case outcome == eventlog.OutcomeAborted:
		return "", fmt.Errorf("the turn of %s was cut short by an interrupt, a kill or its time limit", w.Name)
	case outcome != eventlog.OutcomeDone:
		return "", fmt.Errorf("%s failed: %s", w.Name, cmp.Or(failure, "its supervisor died"))
	case answer == "":
		return "", fmt.Errorf("%s finished without an answer", w.Name)
	}
	return answer, nil
}
