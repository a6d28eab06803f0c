package mem

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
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

// A Group is the kept turns of one window, or those of no window.
type Group struct {
	Label string
	Size  int
}

// An Extract is the whole dialogue of a conversation, or one phase of it. It does not hold the
// turns, which may be more than fits in memory.
type Extract struct {
	Session *Session `json:"session"`
	Phase   Phase    `json:"phase"`
	Windows []Window `json:"windows"`
	Total   int      `json:"total_turns"`
	// Kept counts the Turns, and Groups divides them up, in order.
	Kept   int     `json:"-"`
	Groups []Group `json:"-"`

	keeps []bool // by a turn's index
}

// Extract chooses the turns of a phase that match the query.
func (s *Store) Extract(session *Session, phase Phase, query Query) *Extract {
	var matches []bool
	var plans planning
	reading := &dialogue{onToolCall: func(input []byte) { plans.see(input, len(matches)) }}
	reading.onTurn = func(_ Role, said []byte) bool {
		matches = append(matches, query.matches(said))
		return true
	}
	s.warn(session.read(reading))
	total := len(matches)
	plans.end(total)

	e := &Extract{Session: session, Phase: phase, Windows: append([]Window{}, plans.windows...), Total: total}
	e.keeps = make([]bool, total)
	add := func(label string, start, end int) {
		group := Group{Label: label}
		for i := start; i < end; i++ {
			if e.keeps[i] = matches[i]; matches[i] {
				group.Size++
			}
		}
		if e.Kept += group.Size; group.Size > 0 {
			e.Groups = append(e.Groups, group)
		}
	}
	for _, window := range plans.windows {
		switch phase {
		case Brainstorm:
			add(window.Label, window.Start, window.End)
		case Implement:
			clear(matches[window.Start:window.End])
		}
	}
	if phase != Brainstorm {
		add("", 0, total)
	}
	return e
}

// Turns reads the kept turns from the log, each with its position in Groups.
func (e *Extract) Turns() iter.Seq2[int, Turn] {
	return func(yield func(int, Turn) bool) {
		group, inGroup := 0, 0
		for turn := range keptTurns([]*Session{e.Session}, []int{e.Total}, e.keeps) {
			if inGroup == e.Groups[group].Size {
				group, inGroup = group+1, 0
			}
			if inGroup++; !yield(group, turn) {
				return
			}
		}
	}
}

// keptTurns reads logs a second time, for the turns that were chosen at the first. They are
// numbered through all the logs. A log may have grown since, so sizes says how many each had.
func keptTurns(sessions []*Session, sizes []int, keeps []bool) iter.Seq[Turn] {
	return func(yield func(Turn) bool) {
		start, stopped := 0, false
		for i, session := range sessions {
			index, end := start, start+sizes[i]
			for start = end; end > index && !keeps[end-1]; {
				end--
			}
			if stopped || index == end {
				continue
			}
			_ = session.read(&dialogue{onTurn: func(role Role, said []byte) bool { // the first reading has warned
				stopped = keeps[index] && !yield(Turn{index, role, string(said)})
				index++
				return !stopped && index < end
			}})
		}
	}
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
