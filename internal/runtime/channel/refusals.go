package channel

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func isRefusal(record *eventlog.Record) bool {
	return record.Kind == eventlog.Progress && bytes.Contains(record.Line, []byte(`"status":"`+eventlog.Refused+`"`))
}

func callOf(progress *eventlog.Event) (call eventlog.Call) {
	_ = json.Unmarshal(progress.Detail, &call) // other writers have other shapes
	return call
}

// describeRefusal tells a worker's caller of a refused call.
func describeRefusal(record *eventlog.Record) string {
	const longestSubject = 200
	call := callOf(record.Event())
	said := record.By + " was refused a call"
	if subject := text.Shorten(text.OneLine(call.Subject()), longestSubject); subject != "" {
		said = fmt.Sprintf("%s was refused %s `%s`", record.By, call.Tool, subject)
	}
	if call.Advice == "" {
		return said
	}
	return said + ": " + call.Advice
}

// noteRefusals passes on the refused calls of the turn that an event belongs to.
func noteRefusals(log *eventlog.Reader, event *eventlog.Record, note func(string)) {
	var refusals []string
	worker := event.Speaker()
	for record := range log.Backward(event.Offset) {
		between := record.Kind == eventlog.TurnStarted || record.Kind == eventlog.TurnFinished
		if between && record.By == worker || record.Kind == eventlog.Spawned && record.Event().As == worker {
			break
		}
		if record.By == worker && isRefusal(record) {
			refusals = append(refusals, describeRefusal(record))
		}
	}
	for _, refusal := range slices.Backward(slices.Compact(refusals)) {
		note(refusal)
	}
}
