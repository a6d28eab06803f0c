package provider

import (
	"slices"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

type refusalCounter struct {
	Listener
	count int
}

func (r *refusalCounter) Progressed(call eventlog.Call) {
	if call.Status == eventlog.Refused {
		r.count++
	}
}

func TestASandboxRefusalIsReportedOnce(t *testing.T) {
	const raw, denied = "rawResponseItem/completed", `"touch: Read-only file system"`
	type notices = [][2]string
	command := notices{{raw, `{"type": "function_call", "call_id": "1", "arguments": "{\"cmd\": \"touch /x\"}"}`}}
	script := notices{{raw, `{"type": "custom_tool_call", "call_id": "1", "name": "exec", "input": "tools.exec_command()"}`}}
	output := func(text string) notices {
		return notices{{raw, `{"type": "function_call_output", "call_id": "1", "output": ` + text + `}`}}
	}
	reported := func(id, status string) notices {
		item := `{"type": "commandExecution", "id": "` + id + `", "status": "` + status + `", "aggregatedOutput": ` + denied + `}`
		return notices{{"item/started", item}, {"item/completed", item}}
	}
	for name, test := range map[string]struct {
		heard notices
		want  int
	}{
		"a command stopped at once":       {slices.Concat(command, output(denied)), 1},
		"a command stopped later":         {slices.Concat(command, reported("1", "failed"), output(denied)), 1},
		"a script stopped at once":        {slices.Concat(script, output(denied)), 1},
		"a script stopped later":          {slices.Concat(script, reported("2", "failed"), output(denied)), 1},
		"a script that printed the words": {slices.Concat(script, reported("2", "completed"), output(denied)), 0},
		"a command that ran":              {slices.Concat(command, output(`"ok"`)), 0},
	} {
		refusals := new(refusalCounter)
		s := &appServer{listener: refusals, unreported: map[string]rawCall{}}
		s.Sandbox = WorkspaceWrite
		for _, notice := range test.heard {
			s.hear(notice[0], []byte(`{"item": `+notice[1]+`}`))
		}
		if refusals.count != test.want {
			t.Errorf("%s: %d refusals, want %d", name, refusals.count, test.want)
		}
	}
}
