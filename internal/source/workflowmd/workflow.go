// Package workflowmd parses and checks workflow.md. The compiler validates the
// file with it, and internal/runtime/workflow tells agents what it says.
package workflowmd

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A Workflow is workflow.md: what agents are told at the start of a
// conversation, at each prompt, and when they ask for a step.
type Workflow struct {
	States []State
	// Index is the "## Phase Index" section, without its state blocks.
	Index Passage
	// Guides are the sections outside the index that a new conversation gets
	// with it: the skill routing, the reasons not to skip skills, and the task commands.
	Guides []Passage
	Phases []Phase
	Routes []Route

	// unclosed are the lines that would open a platform block if one closed it.
	unclosed Passage
	blocks   []*platformBlock
}

// A State is the reminder that each prompt gets while a task has one status.
type State struct {
	Name string
	// Phase is the id of the phase heading that the block stands under, if any.
	Phase string
	Body  Passage
	tag   workflowLine
}

// A Phase is a "## Phase ID" section, or any other section that holds steps.
type Phase struct {
	ID    string
	Title string
	Text  Passage // from its heading on, steps included
	Steps []Step
}

// Before returns the phase's text up to one of its steps.
func (p Phase) Before(step Step) Passage {
	return p.Text.until(func(line workflowLine) bool { return line.number == step.Text[0].number })
}

// A Step is a "#### ID title" section.
type Step struct {
	ID    string
	Title string
	Text  Passage // from its heading on
}

// A Route is a skill that a row of the routing table names.
type Route struct {
	Skill string
	At    schemas.Position
}

// A Passage is lines of the workflow, some perhaps for certain platforms only.
type Passage []workflowLine

// An Audience is the platform that reads the workflow. The zero Audience sees
// every platform's text, with the markers that say whose it is.
type Audience struct {
	Platform, Title string
	// Inline is true where the main conversation does the work of sub-agents.
	Inline bool
}

const inlineLabel = "inline"

// labels are the folded names under which a platform block can address a.
func (a Audience) labels() []string { return append(a.ownLabels(), a.mode()) }

func (a Audience) ownLabels() []string {
	name := text.FoldName(a.Platform)
	return []string{name, text.FoldName(a.Title), name + a.mode(), name + "code", name + "cli", name + "agent"}
}

func (a Audience) mode() string {
	if a.Inline {
		return inlineLabel
	}
	return "subagent"
}

// Called reports whether name is one of the platform's own labels, and returns
// the audience that it means: "codex-inline" also chooses the dispatch.
func (a Audience) Called(name string) (Audience, bool) {
	name = text.FoldName(name)
	for _, inline := range []bool{a.Inline, false, true} {
		a.Inline = inline
		if slices.Contains(a.ownLabels(), name) {
			return a, true
		}
	}
	return a, false
}

// filter returns the test for the lines that are meant for a.
func (a Audience) filter() func(workflowLine) bool {
	labels := a.labels()
	return func(line workflowLine) bool {
		return a.Platform == "" || line.block == nil || line.kind != markerLine && line.block.addresses(labels)
	}
}

// For returns the text that an audience reads, without comments or runs of
// blank lines.
func (p Passage) For(audience Audience) string {
	var out strings.Builder
	sees, afterBlank := audience.filter(), true
	for _, line := range p {
		blank := line.kind == proseLine && strings.TrimSpace(line.text) == ""
		if line.kind == commentLine || !sees(line) || blank && afterBlank {
			continue
		}
		afterBlank = blank
		out.WriteString(line.text)
		out.WriteByte('\n')
	}
	return strings.TrimSpace(out.String())
}

// State returns the block for a status. An inline platform prefers the block
// named STATUS-inline, and of two blocks with one name the later wins.
func (w *Workflow) State(status string, audience Audience) (State, bool) {
	names, sees := []string{text.FoldName(status)}, audience.filter()
	if audience.Inline {
		names = []string{names[0] + inlineLabel, names[0]}
	}
	for _, name := range names {
		for _, state := range slices.Backward(w.States) {
			if text.FoldName(state.Name) == name && sees(state.tag) {
				return state, true
			}
		}
	}
	return State{}, false
}

// Read reads the workflow of the project at root, quickly enough for
// a hook. It returns nil if there is none; from a damaged file it returns
// what is whole, with the damage.
func Read(root fs.FS) (*Workflow, schemas.Diagnostics) {
	data, err := fsx.ReadFile(root, trellisdir.Workflow, trellisdir.MaxTextBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return new(Workflow), schemas.Diagnostics{trellisdir.ReadError(trellisdir.Workflow, err)}
	}
	source, problems := schemas.DecodeText(trellisdir.Workflow, data)
	if problems != nil {
		return new(Workflow), problems
	}
	return Parse(source)
}
