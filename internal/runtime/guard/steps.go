package guard

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

const (
	// stepsFile lies in the task's folder, so that it travels with the task.
	stepsFile       = "guard.json"
	allowedPathsKey = "allowed_paths"
)

// A StepRecord says that a step was done.
type StepRecord struct {
	Name    string            `json:"name"`
	Done    time.Time         `json:"done"`
	Outputs map[string]string `json:"outputs,omitempty"`
	// Commit is the one that was checked out when the step was first done.
	Commit string `json:"commit,omitempty"`
	// Contents is the digest of the files on which its commands last passed.
	Contents string `json:"contents,omitempty"`
}

// Progress is how far a task has come. A nil Progress, for no task, limits nothing.
type Progress struct {
	Task *task.Task
	// Workflow has no steps if the task's type has none.
	Workflow guardrules.StepsRule
	Records  []StepRecord

	allowed match.PathGlobs // the task's own
}

// Progress reads the steps of a task, which may be nil.
func (p *Project) Progress(t *task.Task) (*Progress, error) {
	if t == nil || t.Archived() {
		return nil, nil
	}
	progress := &Progress{Task: t}
	for _, written := range allowedPathsOf(t.Meta) {
		glob, err := match.ParsePathGlob(written)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %q: %w", t.File(), allowedPathsKey, written, err)
		}
		progress.allowed = append(progress.allowed, glob)
	}
	workflow := p.Rules.Workflow(cmp.Or(t.DevType, guardrules.DefaultDevType))
	if workflow == nil {
		return progress, nil
	}
	var record struct{ Steps []StepRecord }
	err := p.readRecord(t.Abs(stepsFile), &record)
	progress.Workflow, progress.Records = *workflow, record.Steps
	return progress, err
}

// Current returns a conversation's task, or nil. borrowed says that it is another
// conversation's, and so perhaps not the caller's. A damaged task still counts, or an
// agent could escape its rules by damaging it.
func (p *Project) Current(key session.Key) (t *task.Task, borrowed bool) {
	current := p.tasks.Current(key)
	if current.Err != nil {
		return current.Damaged, current.Borrowed
	}
	return current.Task, current.Borrowed
}

// allowedPathsOf reads a task's meta, where paths are a list or a comma string.
func allowedPathsOf(meta json.RawMessage) []string {
	var fields struct {
		Allowed json.RawMessage `json:"allowed_paths"`
	}
	var line string
	var list []string
	if json.Unmarshal(meta, &fields) != nil || json.Unmarshal(fields.Allowed, &line) != nil {
		_ = json.Unmarshal(fields.Allowed, &list) // anything else names no paths
		return list
	}
	return text.SplitList(line)
}

// taskLimits is what decides the rules of a task.
type taskLimits struct {
	devType string
	allowed []string
}

func parseTaskLimits(source string) (taskLimits, error) {
	var fields struct {
		DevType string `json:"dev_type"`
		Meta    json.RawMessage
	}
	err := json.Unmarshal([]byte(source), &fields)
	return taskLimits{strings.ToLower(cmp.Or(fields.DevType, guardrules.DefaultDevType)), allowedPathsOf(fields.Meta)}, err
}

func (pr *Progress) recordIndex(step string) int {
	return slices.IndexFunc(pr.Records, func(r StepRecord) bool { return strings.EqualFold(r.Name, step) })
}

func (pr *Progress) record(step guardrules.Step) (record StepRecord, done bool) {
	if i := pr.recordIndex(step.Name); i >= 0 {
		return pr.Records[i], true
	}
	return StepRecord{}, false
}

// Open returns the steps from the first that is not done.
func (pr *Progress) Open() []guardrules.Step {
	if pr == nil {
		return nil
	}
	for i, step := range pr.Workflow.Steps {
		if _, done := pr.record(step); !done {
			return pr.Workflow.Steps[i:]
		}
	}
	return nil
}

func (pr *Progress) unfinished() bool { return len(pr.Open()) > 0 }

// doneCommand is the command that finishes a step, with its outputs to fill in.
func (p *Project) doneCommand(step guardrules.Step) string {
	command := p.command() + " guard step done " + text.ShellWords(step.Name)
	for _, key := range step.Outputs {
		command += " --output " + key + "=..."
	}
	return command
}

func (pr *Progress) stepRule(step guardrules.Step) guardrules.Rule {
	rule := pr.Workflow.Rule
	rule.At = step.At
	return rule
}

func (pr *Progress) openSteps(p *Project) Violation {
	open := pr.Open()
	names := make([]string, len(open))
	for i, step := range open {
		names[i] = step.Name
	}
	problem := fmt.Sprintf("task %s has open steps: %s", pr.Task.Name, strings.Join(names, ", "))
	return violation(pr.stepRule(open[0]), "", problem, p.NextStep(open[0]))
}

// NextStep tells an agent how to do a step.
func (p *Project) NextStep(step guardrules.Step) string {
	about := ""
	if step.Description != "" {
		about = " (" + text.OneLine(step.Description) + ")"
	}
	return fmt.Sprintf("Do %s%s, then run `%s`.", step.Name, about, p.doneCommand(step))
}

// onlyPlans reports whether a step may change no file. That is so for the first, unless it names paths.
func (pr *Progress) onlyPlans(step guardrules.Step) bool {
	return step.Name == pr.Workflow.Steps[0].Name && len(step.Allowed) == 0
}

// needsTask refuses a change that the rules allow only to a conversation with a task.
func (j *judge) needsTask(name string) (found []Violation) {
	for _, rule := range j.Rules.NeedTask {
		if j.progress == nil && rule.Glob.Match(name) && !isTaskData(name) {
			advice := fmt.Sprintf("Run `%[1]s task create TITLE` or `%[1]s task start TASK` first.", j.command())
			found = append(found, violation(rule.Rule, name, name+" may be changed only as part of a task", advice))
		}
	}
	return found
}

// limit judges a change to a file, to be made in the step that is next.
func (pr *Progress) limit(p *Project, name string) []Violation {
	return pr.limitWithin(p, name, pr.Open()[:min(1, len(pr.Open()))])
}

// limitSoFar judges a change that may have been made in any step until now.
func (pr *Progress) limitSoFar(p *Project, name string) []Violation {
	if !pr.unfinished() {
		return pr.limitWithin(p, name, nil)
	}
	steps := pr.Workflow.Steps
	return pr.limitWithin(p, name, steps[:len(steps)-len(pr.Open())+1])
}

func (pr *Progress) limitWithin(p *Project, name string, steps []guardrules.Step) (found []Violation) {
	if pr == nil || match.PathWithin(name, pr.Task.Dir) {
		return nil
	}
	outside := func(globs match.PathGlobs, at schemas.Position, whose string) {
		if len(globs) > 0 && !globs.Match(name) && !isTaskData(name) {
			rule := guardrules.Rule{Kind: guardrules.AllowedPaths, At: at}
			advice := fmt.Sprintf("Change only %s.", globs)
			found = append(found, violation(rule, name, name+" is outside the paths of "+whose, advice).orWaiver())
		}
	}
	outside(pr.allowed, schemas.FileStart(pr.Task.File()), "task "+pr.Task.Name)
	outside(pr.Workflow.Allowed, pr.Workflow.AllowedAt, "tasks of type "+pr.Workflow.Subject)
	permits := func(step guardrules.Step) bool {
		return step.Allowed.Match(name) || len(step.Allowed) == 0 && !pr.onlyPlans(step)
	}
	if len(steps) == 0 || slices.ContainsFunc(steps, permits) {
		return found
	}
	step := steps[len(steps)-1]
	if len(step.Allowed) == 0 {
		problem := fmt.Sprintf("%s may not change before the first step of task %s is done", name, pr.Task.Name)
		return append(found, violation(pr.stepRule(step), name, problem, p.NextStep(step)))
	}
	outside(step.Allowed, step.At, "step "+step.Name)
	return found
}
