package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// foundSettings is what is new for mcp.yaml, permissions.yaml and hooks.yaml.
type foundSettings struct {
	servers []*spec.Server
	rules   []spec.Permission
	hooks   []spec.Hook
	// changed holds the project's own servers that the import changes.
	changed map[string]*spec.Server
	// knownRules has the new rules and the project's own.
	knownRules map[ruleKey]bool
	// dropped has the project's own rules that were removed by hand.
	dropped []spec.Permission
	// editedHooks has, by index, the project's own hooks that were edited by
	// hand, and nil for those that were removed.
	editedHooks map[int]*spec.Hook
	// granter names the one client, or rulesync, whose allow rules are imported.
	granter string
	// verbatimGrantsOnly takes allows only from a client that has them in the source's own words.
	verbatimGrantsOnly bool
}

func (s *foundSettings) count() int { return len(s.servers) + len(s.rules) + len(s.hooks) }

func (m *migrator) source() *spec.Project {
	if m.project == nil {
		return &spec.Project{}
	}
	return m.project.Source
}

// findSettings reads a client's MCP servers, permission rules and hooks.
func (m *migrator) findSettings(p *platforms.Platform) error {
	found, err := settings.Read(m.withoutRulesyncRules(p), p)
	if err != nil {
		return err
	}
	m.importRemovedRules(p)
	for _, left := range found.Left {
		m.leave(left)
	}
	for _, server := range found.Servers {
		if m.isNewEntry(server.Origin) {
			m.addServer(p, server)
		}
	}
	for _, rule := range found.Rules {
		if m.isNewEntry(rule.Origin) {
			m.addRule(p, rule)
		}
	}
	return cmp.Or(m.moveOtherServers(p), m.findHooks(p))
}

func (m *migrator) leave(left settings.Left) {
	if !m.inScope(left.File) || m.generated[left.File] || m.isRulesyncProgram(left.File) {
		return
	}
	m.seen[left.File] = true
	m.skip(left.File, left.What+": "+left.Why)
}

// isNewEntry reports whether an entry is the team's, and met for the first time.
func (m *migrator) isNewEntry(origin settings.Origin) bool {
	if m.isRulesyncProgram(origin.File) {
		return false
	}
	m.seen[origin.File] = true
	file := m.resolved(origin.File)
	known := func(claim merge.Claim) bool {
		return m.isClaimed(file, claim) || slices.ContainsFunc(m.locked[file], func(record lock.Record) bool {
			// An edit of our entry is taken only where the user names the file.
			return record.Key == claim.Key && (record.Hash == claim.Hash || m.options.Paths == nil)
		})
	}
	return m.inScope(origin.File) && !m.generated[file] && !slices.ContainsFunc(origin.Claims, known) && !m.isPersonal(file)
}

func (m *migrator) claim(p *platforms.Platform, origin settings.Origin) {
	m.addClaims(origin.File, origin.Claims...)
	m.use(p)
}

// addClaims makes entries of a settings file ours, to be replaced or removed.
func (m *migrator) addClaims(file string, claims ...merge.Claim) {
	if file = m.resolved(file); claims != nil {
		m.steps.Takeover.Claims[file] = append(m.steps.Takeover.Claims[file], claims...)
	}
}

func (m *migrator) isClaimed(file string, claim merge.Claim) bool {
	return slices.Contains(m.steps.Takeover.Claims[m.resolved(file)], claim)
}

func claimOf(entry merge.Entry) merge.Claim {
	claim, _ := merge.ClaimOf(entry) // a value that JSON lacks has the empty claim, which matches nothing
	return claim
}

// moveOtherServers moves the servers in a client's second MCP file to its main one.
// Other clients read that too, so a server with keys that only this one knows stays.
func (m *migrator) moveOtherServers(p *platforms.Platform) error {
	if p.Import.MCP == nil {
		return nil
	}
	other := &platforms.Platform{Name: p.Name, MCP: *p.Import.MCP}
	found, err := settings.Read(m.tree, other)
	for _, left := range found.Left {
		m.leave(left)
	}
	for _, server := range found.Servers {
		if !m.isNewEntry(server.Origin) {
			continue
		}
		known := slices.Concat(m.source().Settings.Servers, m.settings.servers)
		i := slices.IndexFunc(known, func(namesake *spec.Server) bool { return namesake.Name == server.Name })
		switch what := "the MCP server " + server.Name; {
		case m.rulesync.servers[server.Name], i >= 0 && known[i].Targets(p.Name) && sameServer(known[i], server.Server):
			m.claim(p, server.Origin)
		case i >= 0:
			m.skip(server.File, what+": there is a different one of that name")
		case server.Overrides != nil:
			keys := slices.Sorted(maps.Keys(server.Overrides[p.Name]))
			m.skip(server.File, what+": no other file takes its "+strings.Join(keys, " or "))
		case !m.exists(p.MCP.Files[0]) && slices.ContainsFunc(p.MCP.Files, m.exists):
			m.skip(server.File, what+": it can move only to "+p.MCP.Files[0]+", which this project does not use")
		default:
			m.addServer(p, server)
		}
	}
	return err
}

func sameServer(a, b *spec.Server) bool {
	return a.Transport() == b.Transport() && a.Command == b.Command && a.URL == b.URL && slices.Equal(a.Args, b.Args) &&
		maps.Equal(a.Env, b.Env) && maps.Equal(a.Headers, b.Headers) && b.Overrides == nil
}

// switchOf returns a setting by which a client turns something off. No other
// client would know it, so what is off must not reach them.
func (m *migrator) switchOf(p *platforms.Platform, key string) any {
	if key == "" || p.Permissions.Files == nil {
		return nil
	}
	return m.settingsIn(p.Permissions.Files[0]).Get(key)
}

func (m *migrator) addServer(p *platforms.Platform, found settings.FoundServer) {
	named := func(server *spec.Server) bool { return server.Name == found.Name }
	if i := slices.IndexFunc(m.source().Settings.Servers, named); i >= 0 {
		m.changeServer(p, m.source().Settings.Servers[i], found)
		return
	}
	if slices.Contains(words(m.switchOf(p, p.Import.ServersOff)), found.Name) {
		found.Platforms = spec.PlatformList{p.Name}
	}
	switch i := slices.IndexFunc(m.settings.servers, named); {
	case i < 0:
		m.settings.servers = append(m.settings.servers, found.Server)
	case m.rulesync.servers[found.Name]:
	case !settings.Reconcile(m.settings.servers[i], found.Server, p):
		m.skip(found.File, fmt.Sprintf("the MCP server %s: another client has a different one of that name", found.Name))
		return
	case m.settings.servers[i].Overrides[p.Name] != nil:
		keys := slices.Sorted(maps.Keys(m.settings.servers[i].Overrides[p.Name]))
		m.noteDifference("the MCP server %s differs in %s, which keeps its %v as overrides", found.Name, found.File, keys)
	}
	m.claim(p, found.Origin)
}

// addRule imports a permission rule. A rule in the source holds for all clients,
// so allows are taken from one client only. An allow of a whole tool is taken only
// from a client whose rules have the source's own syntax.
func (m *migrator) addRule(p *platforms.Platform, found settings.FoundRule) {
	needsVerbatim := found.Scope == "" || m.settings.verbatimGrantsOnly
	switch grants := found.Effect == spec.Allow; {
	case m.settings.knownRules[keyOf(found.Permission)]:
	case found.Effect == spec.Ask && found.Scope == "" && slices.ContainsFunc(m.allRules(), func(rule spec.Permission) bool {
		return rule.Effect == spec.Allow && rule.Name == found.Name
	}):
		m.skip(found.File, fmt.Sprintf("ask %s: in the source it would outrank the rules that allow", found.Tool))
		return
	case grants && (m.settings.granter != "" && m.settings.granter != p.Name || needsVerbatim && !p.Permissions.Verbatim):
		m.skip(found.File, fmt.Sprintf("allow %s: in the source it would be allowed in every client", found.Tool))
		return
	default:
		if m.addRuleOnce(found.Permission); grants {
			m.settings.granter = p.Name
		}
		if !p.Permissions.Verbatim && len(m.options.From) != 1 {
			m.noteDifference("%s %s, from %s, now holds in every client", found.Effect, found.Tool, found.File)
		}
	}
	m.claim(p, found.Origin)
}

// A ruleKey is the same for all the spellings of a rule.
type ruleKey struct {
	effect spec.Effect
	tool   spec.Tool
}

func keyOf(rule spec.Permission) ruleKey { return ruleKey{rule.Effect, rule.Identity()} }

func (m *migrator) allRules() []spec.Permission {
	return slices.Concat(m.source().Settings.Permissions, m.settings.rules)
}

func (m *migrator) addRuleOnce(rule spec.Permission) {
	if key := keyOf(rule); !m.settings.knownRules[key] {
		m.settings.knownRules[key] = true
		m.settings.rules = append(m.settings.rules, rule)
	}
}

// avoidNameClashes withholds a server from the clients that keep a server of their
// own under its name.
func (m *migrator) avoidNameClashes(server *spec.Server) {
	var audience spec.PlatformList = []string{}
	for _, p := range m.all {
		keepsOwn := slices.ContainsFunc(p.MCP.Files, func(file string) bool {
			path := append(slices.Clone(p.MCP.At), server.Name)
			own := m.settingsIn(file).Get(path...)
			return own != nil && !m.isClaimed(file, claimOf(merge.Entry{Path: path, Value: own}))
		})
		if server.Targets(p.Name) && (!keepsOwn || !m.used[p.Name] && !m.isEnabled(p)) {
			audience = append(audience, p.Name)
		}
	}
	if len(audience) < len(m.all) {
		server.Platforms = audience
	}
}

// settingsIn returns what a settings file holds, if it can be read.
func (m *migrator) settingsIn(file string) spec.Fields {
	if _, known := m.decoded[file]; !known {
		data, _ := fsx.ReadFile(m.tree, file, merge.MaxBytes)
		m.decoded[file], _ = merge.Decode(file, settingsFormat(file), data) // its readers report the error
	}
	return m.decoded[file]
}

func (m *migrator) saveSettings() error {
	found := &m.settings
	for _, server := range found.servers {
		m.avoidNameClashes(server)
	}
	counts := map[string]int{"MCP server": len(found.servers), "permission rule": len(found.rules), "hook": len(found.hooks)}
	for kind, count := range counts {
		if count > 0 {
			m.Imported[kind] = count
		}
	}
	return errors.Join(
		editSource(m, "mcp", updateServers, found.changed, len(found.changed)),
		editSource(m, "mcp", addServers, found.servers, len(found.servers)),
		editSource(m, "permissions", removeRules, found.dropped, len(found.dropped)),
		editSource(m, "permissions", addRules, found.rules, len(found.rules)),
		editSource(m, "hooks", updateHooks, found.editedHooks, len(found.editedHooks)),
		editSource(m, "hooks", addHooks, found.hooks, len(found.hooks)))
}

// editSource changes one of the source's YAML files, if there are changes.
func editSource[T any](m *migrator, name string, edit func([]byte, T) ([]byte, error), changes T, count int) error {
	if count == 0 {
		return nil
	}
	file := trellisdir.Name + "/" + name + ".yml"
	if !m.exists(file) {
		file = trellisdir.Name + "/" + name + ".yaml"
	}
	old, err := m.readSource(file)
	if err = ignoring(fs.ErrNotExist, err); err != nil {
		return err
	}
	// Without a config there is no project, so nothing has checked this file yet.
	if _, problems := schemas.Load(schemas.Kind(name), file, old, nil); problems.HasErrors() {
		return problems
	}
	content, err := edit(old, changes)
	m.writeText(file, string(content))
	return err
}
