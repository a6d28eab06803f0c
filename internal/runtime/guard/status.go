package guard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Description is a rule in a few words.
type Description struct {
	ID     string           `json:"id"`
	Kind   guardrules.Kind  `json:"kind"`
	Detail string           `json:"detail"`
	Source schemas.Position `json:"source"`
}

// describeRules lists the rules, in the order of guardrules.Set.Rules.
func (p *Project) describeRules() []Description {
	details := map[guardrules.Rule]string{}
	for _, rule := range slices.Concat(p.Rules.Tools, p.Rules.Python, p.Rules.Languages) {
		details[rule.Rule] = strings.Join(rule.Values, ", ")
	}
	for _, rule := range p.Rules.Workflows {
		names := make([]string, len(rule.Steps))
		for i, step := range rule.Steps {
			names[i] = step.Name
		}
		limits := cmp.Or(strings.Join(names, ", "), "only "+rule.Allowed.String())
		details[rule.Rule] = fmt.Sprintf("%s (%s)", rule.Subject, limits)
	}
	for _, rule := range p.Rules.Checkpoints {
		before := strings.Join(rule.Before, ", ")
		details[rule.Rule] = fmt.Sprintf("%s (`%s` before %s)", rule.Subject, text.OneLine(rule.Run), before)
	}
	for _, rule := range p.Rules.Sizes {
		details[rule.Rule] = strconv.Itoa(rule.Limit)
	}
	for _, rule := range p.Rules.Patterns {
		details[rule.Rule] = strings.TrimSuffix("`"+rule.Regex+"` in "+rule.Paths.String(), " in ")
	}
	described := []Description{}
	for _, rule := range p.Rules.Rules() {
		described = append(described, Description{rule.ID(), rule.Kind, cmp.Or(details[rule], rule.Subject, "on"), rule.At})
	}
	return described
}

// Status is what is enforced, where, and how far the current task has come.
type Status struct {
	Rules []Description `json:"rules"`
	// Hooks says, by platform, whether the client's hook entry is in place.
	Hooks map[string]bool `json:"hooks"`
	// Gaps has the platforms whose hooks could not hold the rules, whatever is generated.
	Gaps        map[string]*platforms.HookGap `json:"hook_gaps,omitempty"`
	GitHook     bool                          `json:"git_hook"`
	Checkpoints map[string]CheckpointState    `json:"checkpoints"`
	Task        *TaskStatus                   `json:"task"`
	Waivers     []Waiver                      `json:"waivers"`
	// Unaccepted are the packs whose commands are off.
	Unaccepted []string `json:"unaccepted_packs,omitempty"`
}

// TaskStatus is the steps of the current task.
type TaskStatus struct {
	Name string   `json:"name"`
	Done []string `json:"done"`
	Open []string `json:"open"`
	Next string   `json:"next,omitempty"` // the command that finishes the next step
}

// Unhooked lists the platforms on which the rules have no hook entry.
func (s *Status) Unhooked() (names []string) {
	for _, name := range slices.Sorted(maps.Keys(s.Hooks)) {
		if !s.Hooks[name] && len(s.Rules) > 0 {
			names = append(names, name)
		}
	}
	return names
}

// HookAdvice says, a line for each cause, what to do about the Unhooked platforms.
func (s *Status) HookAdvice() (lines []string) {
	var notGenerated []string
	for _, name := range s.Unhooked() {
		if gap := s.Gaps[name]; gap != nil {
			lines = append(lines, fmt.Sprintf("No hook can hold the rules on %s, since %s: %s", name, gap.Problem, gap.Fix))
		} else {
			notGenerated = append(notGenerated, name)
		}
	}
	if notGenerated != nil {
		lines = append(lines, "No hook entry for "+strings.Join(notGenerated, ", ")+": run `trellis-gen generate`")
	}
	return lines
}

// Status reports on the project as a conversation sees it.
func (p *Project) Status(key session.Key) (*Status, error) {
	status := &Status{Rules: p.describeRules(), Unaccepted: p.Rules.Unaccepted, Checkpoints: map[string]CheckpointState{}}
	var err error
	if err = p.checkHooks(status); err != nil {
		return nil, err
	}
	status.GitHook = p.GitHookInstalled()
	digest := sync.OnceValues(p.digest)
	for _, checkpoint := range p.Rules.Checkpoints {
		if status.Checkpoints[checkpoint.Subject], err = p.state(checkpoint, digest); err != nil {
			return nil, err
		}
	}
	current, _ := p.Current(key)
	progress, err := p.Progress(current)
	if err == nil && progress != nil && len(progress.Workflow.Steps) > 0 {
		status.Task = p.taskStatus(progress)
		var left []Violation
		if left, err = p.workLeft(progress); len(left) > 0 {
			status.Task.Next = left[0].Advice
		}
	}
	waivers, waiversErr := p.Waivers()
	status.Waivers = append([]Waiver{}, waivers...)
	return status, errors.Join(err, waiversErr)
}

// checkHooks fills in Hooks and Gaps for the enabled platforms.
func (p *Project) checkHooks(status *Status) error {
	config, err := spec.ReadConfig(p.files)
	if err != nil {
		return err
	}
	catalog, names := platforms.Open(p.files), config.Platforms
	if slices.Contains(names, spec.AllPlatforms) {
		names = catalog.Enabled(names)
	}
	status.Hooks, status.Gaps = map[string]bool{}, map[string]*platforms.HookGap{}
	for _, name := range names {
		platform, err := catalog.Get(name)
		if err != nil {
			return err
		}
		if gap := platform.HookGap(); gap != nil {
			if status.Gaps[name] = gap; config.Accepts(name, string(spec.PreToolUse)) {
				continue // the team knows that this client has no hook
			}
		}
		status.Hooks[name] = status.Gaps[name] == nil && hook.Registered(p.Root, platform, hook.PreToolUse)
	}
	return nil
}

// MissingHooks warns if the project at root has rules that some client's hook
// does not enforce. Broken source is for the caller to report.
func MissingHooks(root string) schemas.Diagnostics {
	p, err := open(root)
	if err != nil || !p.Rules.HasRules() {
		return nil
	}
	status := Status{Rules: p.describeRules()}
	_ = p.checkHooks(&status)
	if names := status.Unhooked(); len(names) > 0 {
		at := schemas.FileStart(p.Rules.Files[0])
		return schemas.Diagnostics{schemas.Warnf(at, "the guardrails have no hook entry for %s", strings.Join(names, ", "))}
	}
	return nil
}

func (p *Project) taskStatus(progress *Progress) *TaskStatus {
	status := &TaskStatus{Name: progress.Task.Name, Done: []string{}, Open: []string{}}
	steps, open := progress.Workflow.Steps, progress.Open()
	for _, step := range steps[:len(steps)-len(open)] {
		status.Done = append(status.Done, step.Name)
	}
	for _, step := range open {
		status.Open = append(status.Open, step.Name)
	}
	if len(open) > 0 {
		status.Next = p.doneCommand(open[0])
	}
	return status
}

// Unenforced says why a platform's hook would not hold an agent to the rules of
// the project at root. It returns nil if it would, or if there are no rules.
func Unenforced(root string, platform *platforms.Platform) error {
	p, err := open(root)
	switch gap := platform.HookGap(); {
	case err != nil:
		return fmt.Errorf("the guardrails are broken: %s", err.Error())
	case p.Rules.HasRules() && gap != nil:
		return fmt.Errorf("the project has guardrails, which %s cannot hold: %s; %s", platform.Name, gap.Problem, gap.Fix)
	case p.Rules.HasRules() && !hook.Registered(root, platform, hook.PreToolUse):
		return fmt.Errorf("the project has guardrails, and %s has no hook entry for them; enable it in %s and run `%s generate`",
			platform.Name, trellisdir.Config, p.command())
	}
	return nil
}
