package mem

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Phase is a part of the work on a task.
type Phase string

// Brainstorm runs from `task create` to `task start`; Implement is the rest.
const (
	Brainstorm Phase = "brainstorm"
	Implement  Phase = "implement"
	AllPhases  Phase = "all"
)

// A Window is the turns from Start up to, and without, End in which one task
// was planned.
type Window struct {
	Label string `json:"label"`
	Start int    `json:"startTurn"`
	End   int    `json:"endTurn"`
}

// A Group is the turns of one window, or those of no window.
type Group struct {
	Label string `json:"label,omitempty"`
	Turns []Turn `json:"turns"`
}

// An Extract is the whole dialogue of a conversation, or one phase of it.
type Extract struct {
	Session *Session `json:"session"`
	Phase   Phase    `json:"phase"`
	Windows []Window `json:"windows"`
	Total   int      `json:"total_turns"`
	Groups  []Group  `json:"groups"`
	Turns   []Turn   `json:"turns"`
}

// Extract returns the turns of a phase that match the query.
func (s *Store) Extract(session *Session, phase Phase, query Query) *Extract {
	var turns []Turn
	var plans planning
	reading := &dialogue{onToolCall: func(input []byte) { plans.see(input, len(turns)) }}
	reading.onTurn = func(role Role, said []byte) bool {
		turns = append(turns, Turn{len(turns), role, string(said)})
		return true
	}
	s.warn(session.read(reading))
	plans.end(len(turns))

	extract := &Extract{session, phase, append([]Window{}, plans.windows...), len(turns), []Group{}, []Turn{}}
	add := func(label string, turns []Turn) {
		turns = slices.DeleteFunc(slices.Clone(turns), func(t Turn) bool { return !query.matches([]byte(t.Text)) })
		if len(turns) > 0 {
			extract.Groups = append(extract.Groups, Group{label, turns})
			extract.Turns = append(extract.Turns, turns...)
		}
	}
	switch phase {
	case Brainstorm:
		for _, window := range plans.windows {
			add(window.Label, turns[window.Start:window.End])
		}
	case Implement:
		var outside []Turn
		from := 0
		for _, window := range plans.windows {
			outside, from = append(outside, turns[from:window.Start]...), window.End
		}
		add("", append(outside, turns[from:]...))
	case AllPhases:
		add("", turns)
	}
	return extract
}

// taskCommand finds our task command, or Trellis's script, in the JSON of a
// tool's command, and takes the rest of its line.
var taskCommand = sync.OnceValue(func() *regexp.Regexp {
	const closingQuote = `(?:\\*["'])?`
	const ours = `trellis(?:-gen)?(?:\.exe)?` + closingQuote + ` +(?:-C +\S+ +)?(?:runtime +)?task`
	return regexp.MustCompile(`(?:task\.py|` + ours + `)` + closingQuote + ` +(create|start)\b([^&;|]*)`)
})

var slugFlag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`--slug[ =]+[\\"']*([\w.-]+)`) })

// commandKey tells a call that runs a command from one that only writes of it.
var commandKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(?:command|cmd)\\*"? ?:`) })

// planning follows the task commands of a conversation.
type planning struct {
	windows []Window
	open    bool
}

// see notes the task commands in a tool call that came after so many turns.
func (p *planning) see(input []byte, turns int) {
	call := string(input)
	if !strings.Contains(call, "task") || !commandKey().MatchString(call) {
		return
	}
	for _, command := range taskCommand().FindAllStringSubmatch(call, -1) {
		p.end(turns)
		if command[1] == "create" {
			var slug string
			if flag := slugFlag().FindStringSubmatch(command[2]); flag != nil {
				slug = flag[1]
			}
			p.windows = append(p.windows, Window{Label: cmp.Or(slug, fmt.Sprintf("task %d", len(p.windows)+1)), Start: turns})
			p.open = true
		}
	}
}

func (p *planning) end(turns int) {
	if p.open {
		p.windows[len(p.windows)-1].End, p.open = turns, false
	}
}
