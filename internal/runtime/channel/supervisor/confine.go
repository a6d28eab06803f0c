package supervisor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/trust"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// confine settles the sandbox, the tools and the permission rules.
func (p *planner) confine() error {
	plan, worker := p.plan, p.platform.Worker
	plan.Tools = p.agent.Tools
	why, err := p.chooseSandbox()
	if err != nil {
		return err
	}
	sandbox, kept := worker.Sandboxes[string(plan.Sandbox)]
	if !kept {
		return fmt.Errorf("%s cannot be held to the %s sandbox%s; choose another provider or --sandbox",
			p.platform.Title, plan.Sandbox, why)
	}
	if why != "" {
		p.warn(fmt.Sprintf("the worker is %s%s", plan.Sandbox, why))
	}
	plan.Guarantee, plan.Mode, plan.CommandInTitle = sandbox.Guarantee, sandbox.Mode, worker.CommandInTitle
	plan.PackRules = p.project.Settings.PackRules()
	for _, rule := range p.project.Settings.Permissions {
		if rule.Effect == spec.Allow {
			plan.Allow = append(plan.Allow, rule.Tool)
		} else {
			plan.Deny = append(plan.Deny, rule.Tool)
		}
	}
	launches := []platforms.Launch{sandbox.Launch}
	if worker.ExactTools {
		p.narrowTools(sandbox.Tools)
	} else {
		withheld, err := p.withhold()
		if err != nil {
			return err
		}
		launches = append(launches, withheld...)
	}
	for _, launch := range launches {
		if err := p.add(launch); err != nil {
			return err
		}
	}
	return nil
}

// chooseSandbox sets the plan's sandbox. If it defaults to read-only, why gives the reason.
func (p *planner) chooseSandbox() (why string, err error) {
	plan, worker := p.plan, p.platform.Worker
	plan.Sandbox = cmp.Or(p.Sandbox, provider.WorkspaceWrite)
	var lacking *trust.Step
	if worker.SavesTrust {
		if lacking, err = p.lackingTrust(""); err != nil {
			return "", err
		}
	}
	plan.Untrusted = lacking != nil
	switch {
	case plan.Untrusted && p.Worktree:
		return "", fmt.Errorf("%s does not trust this project: %s; %s", p.platform.Title, lacking.Problem, lacking.Do)
	case p.Sandbox != "":
		return "", nil
	case !plan.Has(provider.Edit) && !worker.ExactTools && !p.canWithhold(provider.Edit):
		why = ", as its agent has no editing tools"
	case plan.Untrusted:
		why = fmt.Sprintf(", as %s does not trust this project; to let it write, %s, or give --sandbox %s",
			p.platform.Title, lacking.Do, provider.WorkspaceWrite)
	default:
		return "", nil
	}
	plan.Sandbox = provider.ReadOnly
	return why, nil
}

// environment is our own without the variables that name the spawner's conversation, since the
// worker has a conversation of its own.
func (p *planner) environment() []string {
	dropped := []string{session.Variable}
	for _, name := range p.catalog.Names() {
		table := p.catalog.Session(name) // a broken platform names no variables
		dropped = slices.Concat(dropped, table.Variables, table.Occasional)
	}
	own := p.platform.Worker.Env
	env := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		_, replaced := own[name]
		return replaced || slices.Contains(dropped, name)
	})
	for name, value := range own {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (p *planner) add(launch platforms.Launch) error {
	p.plan.Command = append(p.plan.Command, launch.Args...)
	for name, addition := range launch.JSONEnv {
		current := "{}"
		for _, setting := range p.plan.env { // the last one counts
			if value, ok := strings.CutPrefix(setting, name+"="); ok && value != "" {
				current = value
			}
		}
		merged, err := mergeJSON([]byte(current), []byte(addition))
		if err != nil {
			return fmt.Errorf("the worker's limits go in %s, which must hold plain JSON: %w", name, err)
		}
		p.plan.env = append(p.plan.env, name+"="+string(merged))
	}
	return nil
}

// mergeJSON lays one object over another. A value that only one of them has
// keeps the order of its keys, to which clients give meaning.
func mergeJSON(base, over []byte) ([]byte, error) {
	var merged, additions map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(base, &merged), json.Unmarshal(over, &additions)); err != nil {
		return nil, err
	}
	if merged == nil {
		return over, nil
	}
	for key, value := range additions {
		if both, err := mergeJSON(merged[key], value); err == nil {
			value = both
		}
		merged[key] = value
	}
	return json.Marshal(merged)
}
