package channel

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/text"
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
	// Question marks a worker's message that it needs an answer to.
	Question bool
}

// Send appends a message. If the mode refuses a recipient, the message is
// recorded as undeliverable to it, and both the record and an error return.
func (c Channel) Send(m Message) (*eventlog.Record, error) {
	if err := CheckAuthor(m.By); err != nil {
		return nil, err
	}
	var refusals []error
	records, err := c.Update(func(log *eventlog.Reader, seq int64) ([]eventlog.Event, error) {
		events := []eventlog.Event{{
			Kind: eventlog.Message, By: m.By, Text: m.Text, To: m.To, Question: m.Question, Origin: eventlog.FromCommand,
		}}
		if m.Mode != RequireKnownWorker && m.Mode != RequireRunningWorker {
			return events, nil
		}
		workers := c.summarize(log).Workers
		for _, name := range m.To {
			if reason, err := c.Worker(name).refuses(workers[name], m.Mode); err != nil {
				refusals = append(refusals, fmt.Errorf("not delivered: %w", err))
				events = append(events, undeliverable(m.By, name, seq, reason))
			}
		}
		return events, nil
	})
	if err != nil {
		return nil, err
	}
	return &records[0], errors.Join(refusals...)
}

func undeliverable(by, worker string, message int64, reason string) eventlog.Event {
	return eventlog.Event{
		Kind: eventlog.Undeliverable, By: by, TargetWorker: worker, MessageSeq: message,
		Reason: reason, Origin: eventlog.FromCommand,
	}
}

// Withdraw keeps the worker from ever taking a message that it could not be woken for.
func (w Worker) Withdraw(message *eventlog.Record) error {
	_, err := w.Channel.Append(undeliverable(message.By, w.Name, message.Seq, workerTerminal))
	return err
}

func (w Worker) refuses(state *workerState, mode DeliveryMode) (reason string, err error) {
	switch {
	case state == nil:
		return workerUnknown, fmt.Errorf("channel %s has no worker %q", w.Channel.Name(), w.Name)
	case mode == RequireRunningWorker && (state.Stopped || w.vanished()) && !w.CanWake():
		return workerTerminal, w.stoppedError(state)
	}
	return "", nil
}

func (w Worker) stoppedError(state *workerState) error {
	why := ""
	if state.StopReason == IdleTimeout {
		why = ", as it was idle"
	}
	said := fmt.Sprintf("worker %q has stopped%s; its log is %s", w.Name, why, w.File(LogFile))
	if w.CanWake() {
		said += "\nA message to it will resume its conversation"
	} else if id := w.Read(SessionFile); id != "" {
		said += "\nTo go on with its conversation, spawn it with --resume " + id
	}
	return errors.New(said)
}

// Interrupt asks a running worker to drop its turn and take up new
// instructions, ahead of its queue.
func (w Worker) Interrupt(by, instructions string) (eventlog.Record, error) {
	request := eventlog.Event{Kind: eventlog.InterruptRequested, By: by, Worker: w.Name, Reason: "user", Message: instructions}
	return w.Channel.write(request, func(log *eventlog.Reader) error {
		state := w.Channel.summarize(log).Workers[w.Name]
		if state != nil && w.CanWake() {
			return w.stoppedError(state) // only messages wait for a worker to wake
		}
		_, err := w.refuses(state, RequireRunningWorker)
		return err
	})
}

// ReadText reads the text of a message or post, without the white space at its end.
func ReadText(source io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(source, eventlog.MaxTextBytes+1))
	if err != nil {
		return "", err
	}
	if len(data) > eventlog.MaxTextBytes {
		return "", eventlog.ErrTooLarge
	}
	body, err := text.Decode(data)
	if err != nil {
		return "", fmt.Errorf("the message: %w", err)
	}
	if body = strings.TrimRightFunc(body, unicode.IsSpace); body == "" {
		return "", exit.Errorf(exit.Usage, "the message is empty")
	}
	return body, nil
}
