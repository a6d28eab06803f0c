package guard

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A CaseResult is the outcome of one example.
type CaseResult struct {
	Name   string           `json:"name"`
	Source schemas.Position `json:"source"`
	// Failure says how the hook's answer differs from the expected one.
	Failure string `json:"failure,omitempty"`
}

// Test judges each example as the hook would in a fresh checkout: no checkpoint has
// passed and nothing is waived. It runs and writes nothing.
func (p *Project) Test() []CaseResult {
	results := []CaseResult{}
	for _, example := range p.Cases {
		result := CaseResult{Name: cmp.Or(example.Name, example.Run, example.Write, example.Delete), Source: example.At}
		found, err := p.try(example)
		named := func(v Violation) bool { return example.Rule == "" || v.rule.Named(example.Rule) }
		switch {
		case err != nil:
			result.Failure = err.Error()
		case example.Expect == string(Allow) && len(found) > 0:
			result.Failure = "expected allow, but " + found[0].Citation() + " denies it"
		case example.Expect == string(Deny) && len(found) == 0:
			result.Failure = "expected deny, but it is allowed"
		case example.Expect == string(Deny) && !slices.ContainsFunc(found, named):
			result.Failure = fmt.Sprintf("expected %s to deny it, but only %s does", example.Rule, found[0].Citation())
		}
		results = append(results, result)
	}
	return results
}

func (p *Project) try(example guardrules.Case) ([]Violation, error) {
	if !p.Rules.HasRules() {
		return nil, nil
	}
	r := newReview(p)
	r.example = true
	j := r.in(p.Root)
	if policy, err := policy.Read(p.files); err == nil {
		j.hookFiles = policy.HookFiles
	}
	if example.TaskType != "" {
		workflow := p.Rules.Workflow(example.TaskType)
		if workflow == nil && len(p.Rules.NeedTask) > 0 {
			workflow = &guardrules.StepsRule{}
		} else if workflow == nil {
			return nil, fmt.Errorf("tasks of type %s have no rules", example.TaskType)
		}
		j.progress = &Progress{Task: &task.Task{Name: "example", Dir: task.Dir + "/example"}, Workflow: *workflow}
		for _, name := range example.StepsDone {
			j.progress.Records = append(j.progress.Records, StepRecord{Name: name})
		}
		if len(workflow.Steps)-len(j.progress.Open()) != len(example.StepsDone) {
			return nil, fmt.Errorf("steps_done must be the first steps of %s", workflow.At.File)
		}
	}
	call := &hook.ToolCall{Command: example.Run, Dir: p.Root}
	if file := cmp.Or(example.Write, example.Delete); file != "" {
		path := shell.Join(p.Root, file)
		call.Changes = []hook.Change{{Path: path, Deleted: example.Delete != "", Whole: true, Content: example.Content}}
	}
	err := j.call(call)
	return j.list, err
}
