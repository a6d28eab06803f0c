package keep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A standalone is a source and its platforms, changed so that no output calls the program.
type standalone struct {
	source    *spec.Project
	platforms []*platforms.Platform
	// dropped has what goes, in order, and from has the platforms that lose each.
	dropped []string
	from    map[string][]string
}

func newStandalone(project *generators.Project) *standalone {
	s := &standalone{source: new(*project.Source), from: map[string][]string{}}
	s.source.Config.Outputs = spec.Committed // nothing will write them again
	for _, p := range project.Platforms {
		// A client that understands no answer from our hook gets no entry for it, and
		// its agents' prompts state the limits that the hook held.
		deaf := new(*p)
		deaf.Hooks.Replies, deaf.Hooks.SubagentRoute = nil, ""
		s.platforms = append(s.platforms, deaf)
		s.noteRules(p)
		if project.Output.SendsScoped(p.Name) {
			s.drop("the hook that sent scoped rules; the client's own rules, or the pointers in its instructions, stay", p.Name)
		}
	}
	s.dropWorkflow()
	s.dropLaunchedServers(project.Output)
	s.source.Hooks = nil
	for _, h := range project.Source.Hooks {
		s.addPlainHook(h)
	}
	return s
}

func (s *standalone) drop(what string, platforms ...string) {
	s.dropped, s.from[what] = text.AppendNew(s.dropped, what), text.AppendNew(s.from[what], platforms...)
}

func (s *standalone) lines() (lines []string) {
	for _, what := range s.dropped {
		if names := s.from[what]; names != nil {
			what = strings.Join(names, ", ") + ": " + what
		}
		lines = append(lines, what)
	}
	return lines
}

func (s *standalone) dropWorkflow() {
	source := s.source
	if source.Config.Builtin {
		s.drop("the task workflow, with its hooks and its built-in agents, skills and commands")
	}
	if source.Guard.HasRules() {
		s.drop("guardrails in the clients; take `guard check` out of git's commit-msg hook and out of CI yourself")
	}
	source.Config.Builtin, source.Guard = false, guardrules.Set{}
	isBuiltIn := func(item *spec.Item) bool { return strings.HasPrefix(item.Source, spec.BuiltinDir) }
	source.Skills = slices.DeleteFunc(slices.Clone(source.Skills), func(it *spec.Skill) bool { return isBuiltIn(&it.Item) })
	source.Commands = slices.DeleteFunc(slices.Clone(source.Commands), func(it *spec.Command) bool { return isBuiltIn(&it.Item) })
	source.Agents = slices.DeleteFunc(slices.Clone(source.Agents), func(it *spec.Agent) bool { return isBuiltIn(&it.Item) })
	for i, agent := range source.Agents {
		if agent.Context != "" {
			s.drop("the task context of the agent " + agent.Name)
			source.Agents[i] = new(*agent)
			source.Agents[i].Context = ""
		}
	}
}

func (s *standalone) noteRules(p *platforms.Platform) {
	for _, rule := range s.source.Settings.Permissions {
		switch {
		case permission.HookEnforces(p, rule) && permission.Spell(&p.Permissions, rule).Texts == nil:
			s.drop(fmt.Sprintf("%s %s, which only our hook held", rule.Effect, rule.Tool), p.Name)
		case permission.HookEnforces(p, rule) || permission.HookBacks(p, rule):
			s.drop("our check of the permission rules; the client's own rules stay, and catch less", p.Name)
		}
	}
}

// noteLimits finds the agents whose limit was our hook's to hold.
func (s *standalone) noteLimits(before, after *generators.Output) {
	known := map[generators.Loss]bool{}
	for _, lost := range before.Losses {
		known[lost] = true
	}
	for _, lost := range after.Losses {
		if lost.Class == generators.Widened && lost.Kind == string(spec.KindAgent) && !known[lost] {
			s.drop("the hook that held the agent "+lost.Name+" to its tools; its prompt now states them", lost.Platform)
		}
	}
}

// dropLaunchedServers takes an MCP server from the clients in which our launcher expands its variables.
func (s *standalone) dropLaunchedServers(output *generators.Output) {
	servers := slices.Clone(s.source.Settings.Servers)
	for i, server := range servers {
		audience := spec.PlatformList{}
		for _, p := range s.platforms {
			launched := slices.ContainsFunc(output.Losses, func(lost generators.Loss) bool {
				return lost.Kind == "mcp" && lost.Class == generators.Changed && lost.Name == server.Name && lost.Platform == p.Name
			})
			if launched {
				s.drop("the MCP server "+server.Name+", whose variables the client cannot expand", p.Name)
			} else if server.Targets(p.Name) {
				audience = append(audience, p.Name)
			}
		}
		servers[i] = new(*server)
		servers[i].Platforms = audience
	}
	s.source.Settings.Servers = servers
}

// addPlainHook keeps a user's hook for the clients that can run it without our adapter.
func (s *standalone) addPlainHook(h spec.Hook) {
	var runners []string // they include the clients that run another's entries
	for _, p := range s.platforms {
		if !h.Targets(p.Name) || h.Origin != p.Name && !h.Native && !p.Hooks.Verbatim {
			continue
		}
		plain := h
		plain.Platforms, plain.Native = []string{p.Name}, true
		s.source.Hooks, runners = append(s.source.Hooks, plain), append(runners, p.Name)
		for _, borrower := range p.Hooks.Borrowers {
			runners = append(runners, borrower.Platform)
		}
	}
	for _, p := range s.platforms {
		if h.Targets(p.Name) && !slices.Contains(runners, p.Name) {
			s.drop(fmt.Sprintf("the %s hook `%s`, which needs our adapter", h.Event, text.Shorten(text.OneLine(h.Command), 60)), p.Name)
		}
	}
}

// calling lists the sources whose text tells the model, or a hook, to run the program.
func calling(source *spec.Project) (files []string) {
	call := source.Config.Runtime.Command + " "
	for _, item := range source.Items() {
		if body, _ := item.Body.For(""); strings.Contains(body, call) && (item.Platforms == nil || len(item.Platforms) > 0) {
			files = append(files, item.Source)
		}
	}
	for _, h := range source.Hooks {
		if strings.Contains(h.Command, call) {
			files = text.AppendNew(files, h.At.File)
		}
	}
	return files
}
