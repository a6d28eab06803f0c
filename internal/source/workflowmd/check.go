package workflowmd

import (
	_ "embed" // for the labels
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// Check validates the workflow. Damage hides sections, so the checks that
// compare sections run only on a whole file.
func (w *Workflow) Check(whole bool) schemas.Diagnostics {
	if !whole {
		return w.checkSchema()
	}
	return slices.Concat(w.checkSchema(), w.checkRepeats(), w.checkIndex())
}

// checkSchema validates the model against the workflow schema, as a tree
// whose nodes keep the lines of the Markdown.
func (w *Workflow) checkSchema() schemas.Diagnostics {
	start := schemas.FileStart(trellisdir.Workflow)
	root := mapNode(start, map[string]*yaml.Node{
		"states": listNode(w.States, func(state State) *yaml.Node {
			at := state.tag.position()
			return mapNode(at, map[string]*yaml.Node{"name": textNode(at, state.Name), "text": textNode(at, state.Body.For(Audience{}))})
		}),
		"phases": listNode(w.Phases, func(phase Phase) *yaml.Node {
			at := phase.Text[0].position()
			return mapNode(at, map[string]*yaml.Node{"id": textNode(at, phase.ID), "steps": listNode(phase.Steps, stepNode)})
		}),
		"routes": listNode(w.Routes, func(route Route) *yaml.Node { return textNode(route.At, route.Skill) }),
	})
	_, problems := schemas.Check("workflow", trellisdir.Workflow, root, nil)
	for i, problem := range problems {
		// The label is a path in the tree, which nobody typed.
		if _, message, labelled := strings.Cut(problem.Message, ": "); labelled {
			problems[i].Message = message
		}
	}
	return problems
}

func stepNode(step Step) *yaml.Node {
	at := step.Text[0].position()
	return mapNode(at, map[string]*yaml.Node{"id": textNode(at, step.ID)})
}

func textNode(at schemas.Position, value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: at.Line, Column: at.Col}
}

func mapNode(at schemas.Position, values map[string]*yaml.Node) *yaml.Node {
	node := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: at.Line, Column: at.Col}
	for key, value := range values {
		node.Content = append(node.Content, textNode(at, key), value)
	}
	return node
}

func listNode[T any](elements []T, nodeOf func(T) *yaml.Node) *yaml.Node {
	node := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	for _, element := range elements {
		node.Content = append(node.Content, nodeOf(element))
	}
	return node
}

// checkRepeats finds a state or a step that is defined twice for the same platforms.
func (w *Workflow) checkRepeats() (problems schemas.Diagnostics) {
	type definition struct {
		what, name string
		block      *platformBlock
	}
	seen := map[definition]int{}
	define := func(what, name string, line workflowLine, hint string) {
		key := definition{what, text.FoldName(name), line.block}
		if first, repeated := seen[key]; repeated {
			problems.Add(schemas.Warnf(line.position(), "%s %q is also defined on line %d", what, name, first).WithHint("%s", hint))
		}
		seen[key] = line.number
	}
	for _, state := range w.States {
		define("state", state.Name, state.tag, "only the last block is used; keep one")
	}
	for _, phase := range w.Phases {
		for _, step := range phase.Steps {
			define("step", step.ID, step.Text[0], "give each step its own number")
		}
	}
	return problems
}

// Misleading is a finding that would send an agent astray. It fails validate,
// but no output depends on it, so it stops neither generate nor an import.
func Misleading(at schemas.Position, format string, args ...any) schemas.Diagnostic {
	problem := schemas.Warnf(at, format, args...)
	problem.FailsValidation = true
	return problem
}

// An indexEntry is a phase or a step that the Phase Index lists.
type indexEntry struct {
	id   string
	line workflowLine
}

// indexEntries finds the lines of the index that start with "Phase X" or with
// a step's id, as a heading, a list item or a table row.
func (w *Workflow) indexEntries() (entries []indexEntry) {
	for _, line := range w.Index {
		content := strings.TrimLeft(withoutBullet(strings.TrimSpace(line.text)), "#|*` \t")
		stepID, _ := cutStepID(content)
		switch {
		case line.kind == commentLine:
		case phaseID(content) != "":
			entries = append(entries, indexEntry{phaseID(content), line})
		case stepID != "" && content != line.prose() && line.kind == proseLine:
			entries = append(entries, indexEntry{stepID, line})
		}
	}
	return entries
}

// checkIndex compares the Phase Index with the phases. The index may list no
// steps of a phase, or no phases at all, but what it lists must be complete.
func (w *Workflow) checkIndex() (problems schemas.Diagnostics) {
	if w.Index == nil {
		problems.Add(
			schemas.Warnf(schemas.FileStart(trellisdir.Workflow), "there is no Phase Index, so a new conversation gets no outline").
				WithHint("add the heading ## Phase Index"),
		)
		return problems
	}
	entries := w.indexEntries()
	listed, defined := map[string]bool{}, map[string]bool{}
	for _, entry := range entries {
		id := text.FoldName(entry.id)
		listed[id], listed[phaseOfStep(id)] = true, true
	}
	require := func(what, id string, line workflowLine) {
		if !listed[text.FoldName(id)] {
			problems.Add(Misleading(line.position(), "%s %s is not in the Phase Index", what, id).WithHint("list it there"))
		}
	}
	for _, phase := range w.Phases {
		defined[text.FoldName(phase.ID)] = true
		someListed := slices.ContainsFunc(phase.Steps, func(step Step) bool { return listed[text.FoldName(step.ID)] })
		if entries != nil && !someListed {
			require("phase", phase.ID, phase.Text[0])
		}
		for _, step := range phase.Steps {
			defined[text.FoldName(step.ID)], defined[text.FoldName(phaseOfStep(step.ID))] = true, true
			if someListed {
				require("step", step.ID, step.Text[0])
			}
		}
	}
	for _, entry := range entries {
		if w.Phases != nil && !defined[text.FoldName(entry.id)] {
			problems.Add(entry.undefined())
		}
	}
	return problems
}

func (e indexEntry) undefined() schemas.Diagnostic {
	what, heading := "phase", "## Phase"
	if strings.Contains(e.id, ".") {
		what, heading = "step", "####"
	}
	return Misleading(e.line.position(), "the Phase Index lists %s %s, which has no section", what, e.id).
		WithHint("add the heading %s %s, or remove this line", heading, e.id)
}

//go:embed other_labels.txt
var otherLabels string

// CheckPlatforms checks the platform blocks against the platforms that exist,
// given as their titles by name. Only these can tell an unclosed [Codex] from
// a line of text.
func (w *Workflow) CheckPlatforms(titles map[string]string) (problems schemas.Diagnostics) {
	if w == nil {
		return nil
	}
	var known []string
	for name, title := range titles {
		known = slices.Concat(known, Audience{name, title, false}.labels(), Audience{name, title, true}.labels())
	}
	for label := range strings.Lines(otherLabels) {
		if !strings.HasPrefix(label, "#") {
			known = append(known, text.FoldName(strings.TrimSpace(label)))
		}
	}
	slices.Sort(known)
	for _, line := range w.unclosed {
		if labels, _ := platformMarker(line.prose()); (&platformBlock{labels: labels}).addresses(known) {
			problems.Add(neverClosed(line, "platform block", "[/"+line.prose()[1:]))
		}
	}
	for _, block := range w.blocks {
		at := block.opener.position()
		if !block.addresses(known) {
			problems.Add(schemas.Warnf(at, "this block names no known platform, so nobody reads it").
				WithHint("use inline, sub-agent or a name from `trellis-gen platforms`"))
			continue
		}
		// Beside a known name, another is a client of some other tool unless it looks like a slip.
		for _, label := range block.labels {
			if nearest := schemas.Nearest(label, known); nearest != label && len(nearest) > 4 && nearest[0] == label[0] {
				problems.Add(schemas.Warnf(at, "unknown platform %q", label).WithHint("did you mean %q?", nearest))
			}
		}
	}
	return problems
}
