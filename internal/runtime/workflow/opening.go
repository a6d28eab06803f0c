package workflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

const (
	// maxOpeningBytes applies even if a client would take more, since the text is sent with
	// every request.
	maxOpeningBytes = 16000
	maxAdviceBytes  = 1000
	maxSpecIndexes  = 20
	maxOpenTasks    = 8
	maxNextSteps    = 5
)

// Opening is what a new conversation is told: its state, then as much of the
// workflow as fits in limit bytes.
func (c *Conversation) Opening(limit int) (string, error) {
	w, damage, err := c.readWorkflow()
	if err != nil {
		return "", err
	}
	if limit <= 0 || limit > maxOpeningBytes {
		limit = maxOpeningBytes
	}
	current := c.store.Current(c.key)
	state, header := stateOf(current)
	head := joinNonEmpty("\n\n",
		tagged("current-state", append(c.projectState(), damageNotice(damage))...),
		tagged("task-status", header, c.describe(current.Task), "Next: "+clipLines(c.advice(w, state), maxAdviceBytes)),
		tagged("guidelines", c.specPointer(current.Task)),
	) + "\n\n"

	const tag = "trellis-workflow"
	block, _ := w.State(state, c.audience)
	outline := c.outline(w, block.Phase, limit-len(head)-len(tagged(tag)))
	return clipLines(head+tagged(tag, outline), limit), nil
}

func (c *Conversation) projectState() []string {
	root := c.store.Root
	lines := []string{
		"Developer: not set. Before creating a task, ask the user's name and run " + c.command("developer <name>") + ".",
	}
	if developer := journal.Developer(root); developer != "" {
		lines[0] = "Developer: " + inline(developer)
		if status := journal.Open(root, developer).Status(); status.File != "" {
			limit := c.config.Tasks.MaxJournalLines
			lines = append(lines, fmt.Sprintf("Journal: %s (%d of %d lines)", status.File, status.Lines, limit))
			if len(status.NextSteps) > 0 {
				lines = append(lines, "Next steps in its last entry:")
			}
			for _, step := range status.NextSteps[:min(len(status.NextSteps), maxNextSteps)] {
				lines = append(lines, "- "+inline(text.Shorten(step, 160)))
			}
		}
	}
	// Not git status: that runs the repository's filters, and a hook has no sandbox.
	if branch, err := git.Run(root, "symbolic-ref", "--short", "--quiet", "HEAD"); err == nil {
		lines = append(lines, "Branch: "+inline(branch))
	}
	return append(lines, c.openTasks()...)
}

// openTasks counts the active tasks and names the last few. It reads no others.
func (c *Conversation) openTasks() []string {
	names := c.store.Names()
	lines := []string{fmt.Sprintf("Open tasks: %d", len(names))}
	more := max(len(names)-maxOpenTasks, 0)
	for _, name := range names[more:] {
		if t := c.store.Named(name); t != nil {
			title := text.Shorten(text.OneLine(t.Title), 60)
			lines = append(lines, inline(strings.TrimSuffix(fmt.Sprintf("- %s (%s): %s", t.Name, t.Status, title), ": ")))
		}
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("- %d more: %s", more, c.command("task list")))
	}
	return lines
}

// describe says what a task, which may be nil, is about and which documents it has.
func (c *Conversation) describe(t *task.Task) string {
	if t == nil {
		return ""
	}
	present := c.store.Documents(t)
	if len(present) == 0 {
		present = []string{"none"}
	}
	folder := inline(c.store.Show(t))
	return fmt.Sprintf("Title: %s\nFolder: %s\nDocuments: %s", inline(t.Title), folder, strings.Join(present, ", "))
}

// specPointer names the spec indexes for a task, which may be nil.
func (c *Conversation) specPointer(t *task.Task) string {
	indexes := c.store.SpecIndexes(c.config.Tasks, t)
	if len(indexes) == 0 {
		return "There are no specs in " + task.SpecDir + "/ yet."
	}
	lines := []string{"Before changing code, read the specs that bear on it:"}
	for _, index := range indexes[:min(len(indexes), maxSpecIndexes)] {
		lines = append(lines, "- "+inline(index))
	}
	if more := len(indexes) - maxSpecIndexes; more > 0 {
		lines = append(lines, fmt.Sprintf("- %d more: %s", more, c.command("context --mode packages")))
	}
	return strings.Join(lines, "\n")
}

// overview is the Phase Index with the guides that stand outside it.
func (c *Conversation) overview(w *workflowmd.Workflow) string {
	parts := []string{c.read(w.Index)}
	for _, guide := range w.Guides {
		parts = append(parts, c.read(guide))
	}
	return joinNonEmpty("\n\n", parts...)
}

// outline is the overview and the phases, in room bytes. Where they do not all
// fit, it starts with the phase that the task is in, and says how to get the rest.
func (c *Conversation) outline(w *workflowmd.Workflow, currentPhase string, room int) string {
	overview := c.overview(w)
	phases := make([]string, len(w.Phases))
	for i, phase := range w.Phases {
		phases[i] = c.read(phase.Text)
	}
	if whole := joinNonEmpty("\n\n", append([]string{overview}, phases...)...); len(whole) <= room {
		return whole
	}

	fetch := "context --mode phase"
	if c.audience.Platform != "" {
		fetch += " --platform " + c.audience.Platform
	}
	rest := "\n\nSome steps did not fit here. Before doing one, read it with " + c.command(fetch+" --step <id>") + "."
	if room -= len(rest); len(overview) > room {
		cut := "\n\nThe index goes on: read all of it now with " + c.command(fetch) + "."
		return clipLines(overview, room-len(cut)) + cut + rest
	}
	room -= len(overview)
	isCurrent := func(phase workflowmd.Phase) bool { return strings.EqualFold(phase.ID, currentPhase) }
	first := max(slices.IndexFunc(w.Phases, isCurrent), 0)
	for n := range phases {
		i := (first + n) % len(phases)
		if phases[i] = c.fitPhase(w.Phases[i], room-len("\n\n")); phases[i] != "" {
			room -= len("\n\n") + len(phases[i])
		}
	}
	return joinNonEmpty("\n\n", append([]string{overview}, phases...)...) + rest
}

// fitPhase returns a phase up to the last whole step that fits in room bytes.
func (c *Conversation) fitPhase(phase workflowmd.Phase, room int) string {
	if whole := c.read(phase.Text); len(whole) <= room {
		return whole
	}
	fitted := ""
	for i := 1; i < len(phase.Steps); i++ {
		longer := c.read(phase.Before(phase.Steps[i]))
		if len(longer) > room {
			break
		}
		fitted = longer
	}
	return fitted
}
