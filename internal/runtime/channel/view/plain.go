// Package view lays out channels as text. Whatever comes from a log is
// escaped, so that it cannot steer a terminal.
package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// Plain writes an event in the fixed layout that scripts read: a line of
// key=value pairs that ends in the UTC time, and any text below it.
func Plain(out io.Writer, event *eventlog.Event) {
	head := fmt.Sprintf("%-10s by=%s", "["+event.Kind+"]", event.By)
	for _, fact := range plainFacts(event) {
		if fact != "" {
			head += "  " + fact
		}
	}
	_, clock, _ := strings.Cut(dateTime(event.Time), " ")
	fmt.Fprintf(out, "%-90s  %s\n", line(head), clock)
	for _, body := range plainBodies(event) {
		indent(out, "         ", body)
	}
}

func plainFacts(e *eventlog.Event) []string {
	switch e.Kind {
	case eventlog.Create:
		return []string{pair("cwd", e.Cwd), pair("task", e.Task)}
	case eventlog.Spawned:
		return []string{words(pair("worker", e.As), pair("provider", e.Provider)),
			words(pair("agent", e.Agent), pair("pid", strconv.Itoa(e.PID))), pair("sandbox", e.Sandbox)}
	case eventlog.Warning:
		return []string{words(pair("worker", e.Worker), pair("reason", e.Reason)),
			pair("remaining", milliseconds(e.RemainingMS)), pair("timeout", milliseconds(e.TimeoutMS))}
	case eventlog.Message:
		return []string{pair("to", strings.Join(e.To, ","))}
	case eventlog.Done:
		return []string{pair("duration", milliseconds(int64(e.DurationMS)))}
	case eventlog.Error:
		return []string{text.OneLine(e.Message)}
	case eventlog.Progress:
		return []string{pair("tool", progressOf(e).Tool)}
	case eventlog.Killed:
		return []string{words(pair("reason", e.Reason), pair("signal", e.Signal))}
	case eventlog.Thread, eventlog.Context, eventlog.Channel:
		post := words(pair("action", e.Action), pair("thread", e.Thread), pair("status", e.Status))
		return []string{post, pair("title", e.Title.Text)}
	}
	return nil
}

func plainBodies(e *eventlog.Event) []string {
	return []string{labelled("description", e.Description), labelled("files", strings.Join(e.Files, ", ")),
		labelled("manifests", strings.Join(e.Manifests, ", ")), e.Text}
}

type progress struct {
	eventlog.Call
	Command string `json:"cmd"`
	Delta   string `json:"text_delta"`
}

func progressOf(e *eventlog.Event) (p progress) {
	_ = json.Unmarshal(e.Detail, &p) // the detail's shape is the provider's own
	p.Input = cmp.Or(p.Input, p.Command, p.Delta)
	return p
}

func pair(key, value string) string     { return prefixed(key+"=", value) }
func labelled(key, value string) string { return prefixed(key+": ", value) }

func prefixed(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}

func milliseconds(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10) + "ms"
}

// words joins the parts that are not empty.
func words(parts ...string) string {
	var joined string
	for _, part := range parts {
		joined += prefixed(" ", part)
	}
	return strings.TrimPrefix(joined, " ")
}

// line makes text safe for one line of a terminal.
func line(s string) string { return strings.ReplaceAll(text.Printable(s), "\n", `\n`) }

func indent(out io.Writer, margin, body string) {
	for row := range strings.Lines(text.Printable(body)) {
		fmt.Fprintln(out, margin+strings.TrimSuffix(row, "\n"))
	}
}

// dateTime cuts a stored time down to its seconds.
func dateTime(stamp string) string {
	return line(strings.Replace(stamp[:min(len(stamp), len("2006-01-02T15:04:05"))], "T", " ", 1))
}
