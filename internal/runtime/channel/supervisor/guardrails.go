package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/trust"
	"github.com/trellis-gen/trellis-gen/spec"
)

// checkGuardrails stops a worker that would run without the project's guardrails.
func (p *planner) checkGuardrails() error {
	if !p.project.Guard.HasRules() {
		return nil
	}
	if !p.platform.Worker.ToolHooks {
		return fmt.Errorf("guardrails cannot apply to a worker on %s, which is not known to run tool hooks in that mode; "+
			"choose another provider", p.platform.Title)
	}
	if err := cmp.Or(guard.Unenforced(p.plan.Root, p.platform), p.whyHooksAreSkipped()); err != nil {
		return fmt.Errorf("guardrails cannot apply to a worker on %s: %w", p.platform.Title, err)
	}
	return nil
}

// checkRules refuses to start a worker whose client would not enforce a deny or ask rule.
func (p *planner) checkRules() error {
	if p.platform.Worker.ExactTools { // it is given the rules as it starts
		return nil
	}
	rules := slices.Clone(p.project.Settings.Permissions)
	rules = slices.DeleteFunc(rules, func(rule spec.Permission) bool { return !p.restricts(rule) })
	if len(rules) == 0 {
		return nil
	}
	if err := p.checkWorktreeHas(rules); err != nil {
		return err
	}
	var files []string
	needsHook := false
	for _, rule := range rules {
		byHook := p.platform.Worker.ToolHooks && permission.HookEnforces(p.platform, rule)
		ruleFiles := p.nativeRuleFiles(rule)
		if byHook {
			needsHook, ruleFiles = true, slices.Concat(ruleFiles, p.platform.Hooks.Entries.Files(), []string{trellisdir.Policy})
		}
		if len(ruleFiles) == 0 {
			return fmt.Errorf("a worker on %s cannot be held to the project's %s rule %s; choose another provider",
				p.platform.Title, rule.Effect, rule)
		}
		files = append(files, ruleFiles...)
	}
	if err := p.whyRulesAreSkipped(files, needsHook); err != nil {
		return fmt.Errorf("the project's deny and ask rules would not reach a worker on %s: %w", p.platform.Title, err)
	}
	return nil
}

// checkWorktreeHas fails if the worker's worktree, where its client reads the rules, lacks one.
func (p *planner) checkWorktreeHas(rules []spec.Permission) error {
	if p.origin.root == p.plan.Root {
		return nil
	}
	own, _ := spec.Load(os.DirFS(p.plan.Root)) // what cannot be read is lacking
	for _, rule := range rules {
		same := func(other spec.Permission) bool { return other.Effect == rule.Effect && other.Tool == rule.Tool }
		if !slices.ContainsFunc(own.Settings.Permissions, same) {
			return fmt.Errorf("the %s rule %s is missing; commit it, and merge your branch into the worktree", rule.Effect, rule)
		}
	}
	return nil
}

// restricts reports whether a rule takes away something that the worker could do.
func (p *planner) restricts(rule spec.Permission) bool {
	power := provider.PowerOf(rule.Tool)
	return rule.Effect != spec.Allow && !p.sandboxLacks(power) && (power == provider.MCP || p.clientHas(rule.Name))
}

// nativeRuleFiles lists the files in which the client itself may read a rule.
func (p *planner) nativeRuleFiles(rule spec.Permission) []string {
	native := &p.platform.Permissions
	if permission.Spell(native, rule).Texts != nil {
		files := slices.Clone(native.Files)
		for _, setting := range native.Needs {
			files = append(files, setting.File)
		}
		return files
	}
	if setting, ok := native.Switches[rule.Name]; ok && rule.Effect == spec.Deny && rule.Scope == "" {
		return []string{setting.File}
	}
	return nil
}

// whyRulesAreSkipped says what keeps the client from loading today's rules
// from the given files.
func (p *planner) whyRulesAreSkipped(files []string, needsHook bool) error {
	if !slices.Contains(p.catalog.Enabled(p.project.Config.Platforms), p.platform.Name) {
		return fmt.Errorf("add %s to the platforms in %s and run `trellis-gen generate`", p.platform.Name, trellisdir.Config)
	}
	outdated, err := p.Outdated(p.plan.Root)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(outdated, func(file string) bool { return slices.Contains(files, file) }); i >= 0 {
		return fmt.Errorf("%s is out of date; run `trellis-gen generate`", outdated[i])
	}
	if needsHook {
		return p.whyHooksAreSkipped()
	}
	return p.whyUntrusted("")
}

// whyHooksAreSkipped says what keeps the client from running hook entries
// that are in place.
func (p *planner) whyHooksAreSkipped() error {
	worker := p.platform.Worker
	if worker.HooksNeedRoot && p.plan.Dir != p.plan.Root {
		return errors.New("it loads hooks only in the project's root; give --cwd " + p.plan.Root)
	}
	switch setting, err := trust.HooksOff(p.platform, p.plan.Root); {
	case err != nil:
		return err
	case setting != "":
		return errors.New("hooks are turned off by " + setting)
	case worker.HooksSkipTrust:
		return nil
	}
	return p.whyUntrusted("", "hook")
}

func (p *planner) whyUntrusted(kinds ...string) error {
	lacking, err := p.lackingTrust(kinds...)
	if lacking != nil {
		return fmt.Errorf("%s; %s", lacking.Problem, lacking.Do)
	}
	return err
}

// lackingTrust returns the first approval of the given kinds that the user is known not to
// have given. The kind "" is trust in the project's folder.
func (p *planner) lackingTrust(kinds ...string) (*trust.Step, error) {
	steps, err := trust.Missing(p.platform, p.plan.Root)
	for _, step := range steps {
		if slices.Contains(kinds, step.Each) && !step.Unverified {
			return &step, nil
		}
	}
	return nil, err
}
