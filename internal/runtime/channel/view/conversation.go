package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Conversation writes events for a person to read: messages stand out, each speaker has a
// colour, and every other event takes one dim line.
type Conversation struct {
	Out    io.Writer
	Colour bool
	// Columns is the width of a terminal. Elsewhere it is 0, and lines stay whole.
	Columns int

	day      string
	speakers map[string]string
	started  map[string]time.Time // each worker's open turn
}

// Terminal styles.
const (
	bold   = "1"
	dim    = "2"
	red    = "31"
	green  = "32"
	yellow = "33"
)

const (
	margin       = "          "
	longestInput = 100
)

// Show writes one event.
func (c *Conversation) Show(record *eventlog.Record) {
	event, who := record.Event(), record.Speaker()
	if c.speakers == nil {
		c.speakers, c.started = map[string]string{}, map[string]time.Time{}
	}
	at, _ := time.Parse(time.RFC3339, event.Time)
	at = at.Local()
	if day := at.Format("Monday 2 January 2006"); day != c.day {
		c.day = day
		fmt.Fprintln(c.Out, c.paint(dim, "── "+day+" ──"))
	}
	style, headline, body := c.describe(event, at)
	clock, speaker := c.paint(dim, at.Format(time.TimeOnly)), c.paint(c.colourOf(who), line(who))
	fmt.Fprintln(c.Out, clock+"  "+words(speaker, c.paint(style, line(headline))))
	if room := c.Columns - len(margin+"| "); room > 0 {
		body = wrap(text.Printable(body), room)
	}
	indent(c.Out, margin+c.paint(c.colourOf(who), "│")+" ", body)
}

// describe returns the headline of an event, its style, and the text that the event carries.
func (c *Conversation) describe(e *eventlog.Event, at time.Time) (style, headline, body string) {
	switch e.Kind {
	case eventlog.Message:
		if len(e.To) == 0 {
			return bold, "", e.Text
		}
		verb := "→"
		if e.Question {
			verb = "asks"
		}
		return bold, fmt.Sprintf("%s %s  #%d", verb, strings.Join(e.To, ", "), e.Seq), e.Text
	case eventlog.InterruptRequested:
		return yellow, fmt.Sprintf("interrupts %s  #%d", e.Worker, e.Seq), e.Message
	case eventlog.Undeliverable:
		return red, fmt.Sprintf("✗ #%d did not reach %s (%s)", e.MessageSeq, e.TargetWorker, e.Reason), ""
	case eventlog.Create:
		return dim, words("created the channel", prefixed("for ", e.Task)), e.Description
	case eventlog.Spawned:
		sandbox, files := prefixed("in sandbox ", e.Sandbox), prefixed("with ", strings.Join(e.Files, ", "))
		return dim, words("spawned", e.As, "on", e.Provider, sandbox, files), ""
	case eventlog.Thread:
		return bold, words(e.Action, e.Thread, prefixed("→ ", e.NewThread), e.Title.Text, e.Status,
			strings.Join(e.Labels, ","), strings.Join(e.Assignees, ",")), cmp.Or(e.Text, e.Summary, e.Description)
	case eventlog.Context:
		for _, entry := range e.Context {
			body += entryText(entry) + "\n"
		}
		return dim, words("context", e.Action, e.Thread), body
	case eventlog.Channel:
		return dim, cmp.Or(prefixed("set the title to ", e.Title.Text), "cleared the title"), ""
	}
	style, headline = c.describeWorkerEvent(e, at)
	switch e.Kind {
	case eventlog.Error:
		body = e.Message
	case eventlog.Progress:
		body = progressOf(e).Advice
	}
	return style, headline, body
}

func (c *Conversation) describeWorkerEvent(e *eventlog.Event, at time.Time) (style, headline string) {
	switch e.Kind {
	case eventlog.TurnStarted:
		c.started[e.By] = at
		return dim, fmt.Sprintf("▸ working on #%d", e.InputSeq)
	case eventlog.Progress:
		p := progressOf(e)
		return dim, words("·", p.Tool, text.Shorten(text.OneLine(p.Subject()), longestInput), p.Status)
	case eventlog.TurnFinished:
		took := ""
		if start, ok := c.started[e.By]; ok {
			took = "after " + roughly(at.Sub(start))
		}
		style = map[string]string{eventlog.OutcomeDone: green, eventlog.OutcomeError: red}[e.Outcome]
		return cmp.Or(style, yellow), words(fmt.Sprintf("■ #%d", e.InputSeq), e.Outcome, took)
	case eventlog.Done:
		if e.Synthesized {
			return dim, "exited"
		}
		if e.CostUSD >= 0.01 {
			return dim, fmt.Sprintf("✓ answered ($%.2f so far)", e.CostUSD)
		}
		return dim, "✓ answered"
	case eventlog.Error:
		return red, "✗ error"
	case eventlog.Interrupted:
		return dim, "takes the interrupt"
	case eventlog.Warning:
		if e.RemainingMS > 0 {
			return yellow, fmt.Sprint("! times out in ", time.Duration(e.RemainingMS)*time.Millisecond)
		}
		return yellow, "! " + cmp.Or(e.Message, e.Reason)
	case eventlog.Killed:
		return yellow, "stopped (" + e.Reason + ")"
	}
	return dim, string(e.Kind)
}

func roughly(took time.Duration) string {
	if took > time.Second {
		took = took.Round(100 * time.Millisecond)
	}
	return took.String()
}

func (c *Conversation) colourOf(speaker string) string {
	if c.speakers[speaker] == "" {
		palette := []string{"1;36", "1;35", "1;34", "1;32", "1;33"}
		c.speakers[speaker] = palette[len(c.speakers)%len(palette)]
	}
	return c.speakers[speaker]
}

func (c *Conversation) paint(style, s string) string {
	if !c.Colour || s == "" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}
