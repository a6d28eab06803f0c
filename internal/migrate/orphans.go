package migrate

import (
	"encoding/json"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Generated files may come without their source, as when they were copied from
// another repository. What a client's own files cannot say is then in the
// policy and the plugins that were generated with them.

// readOrphanPolicy takes the rules and hooks of a policy that has no project.
func (m *migrator) readOrphanPolicy() (err error) {
	if m.project != nil || !m.exists(trellisdir.Policy) {
		return nil
	}
	if m.policy, err = policy.Read(m.tree); err != nil {
		return err
	}
	m.adopt(trellisdir.Policy)
	m.settings.hooks = append(m.settings.hooks, m.policy.Hooks...)
	for _, p := range m.all {
		enforced := m.policy.Platforms[p.Name]
		for effect, rules := range map[spec.Effect][]string{spec.Deny: enforced.Deny, spec.Ask: enforced.Ask} {
			for _, written := range rules {
				if rule, err := spec.ParsePermission(effect, written); err == nil {
					m.addRuleOnce(rule)
				}
			}
		}
	}
	return nil
}

// restoreFromPolicy gives an agent the limit and the context that the policy has for it.
func (m *migrator) restoreFromPolicy(it *item) {
	if m.policy == nil || it.kind != spec.KindAgent {
		return
	}
	agent, _ := m.policy.Agent(it.copies[0].place) // a damaged line restores nothing
	if limit := agent.Limit(); limit.Limited() {
		setLimit(it.doc, limit)
	}
	if agent.Context != "" {
		it.doc.set("context", agent.Context)
	}
}

// readOrphanPlugin takes over a plugin of ours that no lock knows, with the
// team's hooks in it.
func (m *migrator) readOrphanPlugin(p *platforms.Platform) {
	file := p.Hooks.Entries.File
	data, _ := fsx.ReadFile(m.tree, file, trellisdir.MaxTextBytes) // most repositories have none
	if !strings.HasPrefix(string(data), "// "+prompt.Notice) || !m.claimFile(file, false) {
		return
	}
	m.use(p)
	m.adopt(m.resolved(file))
	for line := range strings.Lines(string(data)) {
		var entry struct {
			On       spec.Event
			Tools    string
			Commands []string
			Timeout  int
		}
		if m.policy == nil && json.Unmarshal([]byte(strings.TrimRight(line, ",\r\n")), &entry) == nil {
			for _, command := range entry.Commands {
				matcher := canonicalMatcher(p, entry.Tools)
				m.addHook(spec.Hook{Event: entry.On, Matcher: matcher, Command: command, Seconds: entry.Timeout / 1000}, p.Name)
			}
		}
	}
}
