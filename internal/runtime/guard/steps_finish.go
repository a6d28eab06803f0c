package guard

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// This file finishes a task's steps, and says what keeps a task from ending.

// OpenSteps refuses while a task has steps to do or to do again, unless they are waived.
func OpenSteps(root string, t *task.Task) error {
	p, err := open(root)
	if err != nil {
		return err
	}
	progress, err := p.Progress(t)
	if err != nil {
		return err
	}
	left, err := p.workLeft(progress)
	if err != nil || len(left) == 0 {
		return err
	}
	waivers, err := p.waiversOf(t)
	standing, waived := applyWaivers(left, waivers)
	p.logVerdict(Decision{Gate: "archive", Subject: t.Name, Task: t.Name}, standing, waived)
	if len(standing) > 0 {
		return fmt.Errorf("%s A person can drop the steps with `guard waive %s --task %s`",
			standing[0], guardrules.WorkflowSteps, t.Name)
	}
	return err
}

// stepsToRecheck returns the steps whose commands must pass on the finished work.
func (pr *Progress) stepsToRecheck() []guardrules.Step {
	if pr == nil {
		return nil
	}
	nothingToRepeat := func(step guardrules.Step) bool { return step.Once || len(step.Commands) == 0 }
	return slices.DeleteFunc(slices.Clone(pr.Workflow.Steps), nothingToRepeat)
}

// stale returns those of the stepsToRecheck whose commands have not passed
// since the files last changed.
func (p *Project) stale(progress *Progress) ([]guardrules.Step, error) {
	steps := progress.stepsToRecheck()
	if len(steps) == 0 {
		return nil, nil
	}
	now, err := p.digest()
	return slices.DeleteFunc(steps, func(step guardrules.Step) bool {
		record, _ := progress.record(step)
		return record.Contents == now
	}), err
}

// workLeft returns, as a violation, the open steps or else the first stale one.
func (p *Project) workLeft(progress *Progress) ([]Violation, error) {
	if progress.unfinished() {
		return []Violation{progress.openSteps(p)}, nil
	}
	stale, err := p.stale(progress)
	if err != nil || len(stale) == 0 {
		return nil, err
	}
	return []Violation{p.staleStep(progress, stale[0])}, nil
}

func (p *Project) staleStep(progress *Progress, step guardrules.Step) Violation {
	problem := fmt.Sprintf("step %s of task %s has not passed since the files last changed", step.Name, progress.Task.Name)
	stepName, taskName := text.ShellWords(step.Name), text.ShellWords(progress.Task.Name)
	advice := fmt.Sprintf("Run `%s guard step done %s --task %s` again.", p.command(), stepName, taskName)
	return violation(progress.stepRule(step), "", problem, advice)
}

// FinishStep checks a step's outputs, runs its commands, whose output goes to
// out, and records it. A step that is done may be done again, and keeps the
// outputs that are not given anew.
func (p *Project) FinishStep(
	ctx context.Context, t *task.Task, name string, outputs map[string]string, out io.Writer,
) (*Progress, error) {
	progress, err := p.Progress(t)
	if err != nil {
		return nil, err
	}
	var records []StepRecord
	step, err := progress.reachable(p, t, name)
	if err == nil {
		records, err = p.doStep(ctx, progress, step, outputs, out)
	}
	decision := Decision{Gate: "step", Verdict: Allow, Subject: name, Task: t.Name}
	if err != nil {
		decision.Verdict = Deny
		p.log(decision)
		return nil, fmt.Errorf("step %s is not done: %w", name, err)
	}
	p.log(decision)
	return p.recordSteps(t, records)
}

// doStep returns the records to store. The step that ends the work also runs the
// commands of the stale steps before it.
func (p *Project) doStep(
	ctx context.Context, progress *Progress, step guardrules.Step, outputs map[string]string, out io.Writer,
) ([]StepRecord, error) {
	earlier, isRepeat := progress.record(step)
	own := StepRecord{Name: step.Name, Done: time.Now().UTC().Truncate(time.Second), Outputs: map[string]string{}}
	if own.Commit = earlier.Commit; !isRepeat {
		own.Commit, _ = git.Run(p.Root, "rev-parse", "--verify", "--quiet", "HEAD") // there may be none yet
	}
	maps.Copy(own.Outputs, earlier.Outputs)
	maps.Copy(own.Outputs, outputs)
	if !isRepeat || len(outputs) > 0 {
		if err := p.checkOutputs(progress, step, own.Outputs); err != nil {
			return nil, err
		}
	}
	if err := p.runStep(ctx, step, out); err != nil {
		return nil, err
	}
	records := []StepRecord{own}
	if open := progress.Open(); len(open) == 0 || len(open) == 1 && !isRepeat {
		others, err := p.passAgain(ctx, progress, step, out)
		if err != nil {
			return nil, err
		}
		records = append(others, own)
	}
	if len(progress.stepsToRecheck()) == 0 {
		return records, nil
	}
	// The digest is taken last, so that files which the commands write do not make the steps stale.
	contents, err := p.digest()
	for i := range records {
		records[i].Contents = contents
	}
	return records, err
}

// passAgain runs the commands of the stale steps again, and returns the records of
// the stepsToRecheck. It leaves out last, which has just been done.
func (p *Project) passAgain(
	ctx context.Context, progress *Progress, last guardrules.Step, out io.Writer,
) (records []StepRecord, err error) {
	stale, err := p.stale(progress)
	if err != nil {
		return nil, err
	}
	for _, step := range progress.stepsToRecheck() {
		if step.Name == last.Name {
			continue
		}
		if slices.ContainsFunc(stale, func(other guardrules.Step) bool { return other.Name == step.Name }) {
			if err := p.runStep(ctx, step, out); err != nil {
				return nil, fmt.Errorf("step %s (%s:%d) no longer passes: %w", step.Name, step.At.File, step.At.Line, err)
			}
		}
		record, _ := progress.record(step)
		records = append(records, record)
	}
	return records, nil
}

func (p *Project) runStep(ctx context.Context, step guardrules.Step, out io.Writer) error {
	for _, command := range step.Commands {
		if _, err := run(ctx, p.Root, command, step.Timeout, out); err != nil {
			return err
		}
	}
	return nil
}

// reachable returns the named step if those before it are done.
func (pr *Progress) reachable(p *Project, t *task.Task, name string) (guardrules.Step, error) {
	if pr == nil || len(pr.Workflow.Steps) == 0 {
		devType := cmp.Or(t.DevType, guardrules.DefaultDevType)
		return guardrules.Step{}, exit.Errorf(exit.Usage, "task %s is of type %s, which has no steps", t.Name, devType)
	}
	steps := pr.Workflow.Steps
	var names []string
	for i, step := range steps {
		if names = append(names, step.Name); !strings.EqualFold(step.Name, name) {
			continue
		}
		if i > len(steps)-len(pr.Open()) {
			return guardrules.Step{}, fmt.Errorf("%s comes first. %s", pr.Open()[0].Name, p.NextStep(pr.Open()[0]))
		}
		return step, nil
	}
	return guardrules.Step{}, exit.Errorf(exit.Usage, "there is no such step; use one of: %s", strings.Join(names, ", "))
}

func (p *Project) recordSteps(t *task.Task, records []StepRecord) (*Progress, error) {
	unlock, err := lockRecords(t.Root)
	if err != nil {
		return nil, err
	}
	defer unlock()
	progress, err := p.Progress(t)
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		if i := progress.recordIndex(record.Name); i >= 0 {
			progress.Records[i] = record
		} else {
			progress.Records = append(progress.Records, record)
		}
	}
	return progress, writeRecord(t.Abs(stepsFile), map[string]any{"steps": progress.Records})
}
