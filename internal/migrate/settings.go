package migrate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// The keys of Report.Imported for settings.
const (
	kindServer = "MCP server"
	kindRule   = "permission rule"
	kindHook   = "hook"
)

// kindDescription is the key of Effect.Gains for descriptions that a client kept from the model so far.
const kindDescription = "skill description"

// foundSettings are the candidates for mcp.yaml, permissions.yaml and hooks.yaml.
type foundSettings struct {
	servers []*foundServer
	rules   []*foundRule
	hooks   []*foundHook
	// origins are the team's entries behind them. Each becomes ours if the source gives that very entry.
	origins []settings.Origin
	// known has the rules found so far and the project's own, and met the entries.
	known map[ruleKey]bool
	met   map[entryKey]bool
}

type foundServer struct {
	candidate
	*spec.Server
	// entries has, by file, the client whose entry there it came from.
	entries map[string]*platforms.Platform
	// adjusted has, by file, the trial that gave it overrides for that file.
	adjusted map[string]*trial
}

type foundRule struct {
	candidate
	spec.Permission
}

// A ruleKey is the same for all the spellings of a rule.
type ruleKey struct {
	effect spec.Effect
	tool   spec.Tool
}

type entryKey struct{ file, key string }

func newFoundSettings(source *spec.Project) foundSettings {
	found := foundSettings{known: map[ruleKey]bool{}, met: map[entryKey]bool{}}
	for _, rule := range source.Settings.Permissions {
		found.known[ruleKey{rule.Effect, rule.Identity()}] = true
	}
	return found
}

func (im *importer) gatherSettings() {
	for _, client := range im.clients {
		im.rulesync.takeSettings(client)
		for _, left := range client.Left {
			if im.isTeamFile(left.File) && !strings.HasPrefix(left.What, string(spec.Allow)) && !im.rulesync.wrote(left) {
				im.Skip(left.File, left.What+": "+left.Why)
			}
		}
		for _, server := range client.Servers {
			if im.isNewEntry(server.Origin) {
				im.gatherServer(client.Platform, server)
			}
		}
		im.gatherRules(client)
		for _, hook := range client.Hooks {
			if im.isNewEntry(hook.Origin) {
				im.gatherHook(client.Platform, hook)
			}
		}
	}
}

// isTeamFile reports whether a settings file is one that the import may take entries from.
func (im *importer) isTeamFile(name string) bool {
	file := view.File{Path: name, Real: im.resolved(name)}
	if im.seen[name] = true; !im.includes(name) || im.owns(file.Real, lock.Whole) || im.rulesync.isProgram(name) {
		return false
	}
	objection := im.objection(file)
	if objection != "" {
		im.Skip(name, objection)
	}
	return objection == ""
}

// isNewEntry reports whether an entry is the team's, and met for the first time.
func (im *importer) isNewEntry(origin settings.Origin) bool {
	file, isNew := im.resolved(origin.File), true
	for _, claim := range origin.Claims {
		isOurs := im.ownsEntry(file, claim) || slices.Contains(im.takeover.Claims[file], claim)
		isNew = isNew && !isOurs && !im.settings.met[entryKey{file, claim.Key}]
		im.settings.met[entryKey{file, claim.Key}] = true
	}
	return isNew && im.isTeamFile(origin.File)
}

// take notes the team's entry behind a candidate.
func (im *importer) take(p *platforms.Platform, origin settings.Origin) {
	im.settings.origins = append(im.settings.origins, origin)
	im.use(p.Name)
}

// switchOf returns a setting by which a client turns something off. No other
// client would know it, so what is off must not reach them.
func (im *importer) switchOf(p *platforms.Platform, key string) any {
	if key == "" || p.Permissions.Files == nil {
		return nil
	}
	return im.reader.Settings(p.Permissions.Files[0]).Get(key)
}

func (im *importer) gatherServer(p *platforms.Platform, found settings.FoundServer) {
	what := "the MCP server " + found.Name + ": "
	inOtherFile := !slices.Contains(p.MCP.Files, found.File)
	if inOtherFile && found.Overrides != nil { // they would be written to the usual file too
		keys := slices.Sorted(maps.Keys(found.Overrides[p.Name]))
		im.Skip(found.File, what+"no other file takes its "+strings.Join(keys, " or "))
		return
	}
	if i := slices.Index(im.source().ServerNames(), found.Name); i >= 0 {
		if sameServer(im.source().Settings.Servers[i], found.Server) {
			im.take(p, found.Origin)
		} else {
			im.Skip(found.File, what+"the source has a different one of that name")
		}
		return
	}
	if why := im.mayBeToken(found.Texts(), found.Overrides); why != "" {
		im.Skip(found.File, what+why)
		return
	}
	if slices.Contains(document.Words(im.switchOf(p, p.Import.ServersOff)), found.Name) {
		found.Platforms = spec.PlatformList{p.Name}
	}
	server := im.settings.server(found.Name)
	switch {
	case server == nil:
		server = im.settings.addServer(found.File, found.Server)
	case inOtherFile && !sameServer(server.Server, found.Server),
		!inOtherFile && !settings.Reconcile(server.Server, found.Server, p):
		im.Skip(found.File, what+server.path+" has a different one of that name")
		return
	case found.Names != nil:
		maps.Copy(found.Names, server.Names)
		server.Names = found.Names
	}
	if server.entries[im.resolved(found.File)] = p; inOtherFile {
		server.Places = []string{found.File}
	}
	im.take(p, found.Origin)
}

func (s *foundSettings) server(name string) *foundServer {
	if i := slices.IndexFunc(s.servers, func(server *foundServer) bool { return server.Name == name }); i >= 0 {
		return s.servers[i]
	}
	return nil
}

func (s *foundSettings) addServer(file string, server *spec.Server) *foundServer {
	found := &foundServer{
		candidate: candidate{path: file, what: "the MCP server " + server.Name + ": "}, Server: server,
		entries: map[string]*platforms.Platform{}, adjusted: map[string]*trial{},
	}
	s.servers = append(s.servers, found)
	return found
}

func sameServer(a, b *spec.Server) bool {
	return a.Transport() == b.Transport() && a.Command == b.Command && a.URL == b.URL && slices.Equal(a.Args, b.Args) &&
		maps.Equal(a.Env, b.Env) && maps.Equal(a.Headers, b.Headers)
}

// gatherRules takes a client's denies and asks. In the source a rule holds for all
// clients, so an allow stays in its client's file.
func (im *importer) gatherRules(client *view.View) {
	p, allows := client.Platform, map[string]int{}
	for _, file := range client.Dormant {
		if need := p.Permissions.Needs[0]; im.isTeamFile(file) {
			im.Skip(file, p.Title+" loads it only once "+strings.Join(need.Path, ".")+" in "+need.File+" has its folder")
		}
	}
	for _, found := range client.Rules {
		exempt := exemptAgent(client, found.Permission)
		switch what := fmt.Sprintf("%s %s: ", found.Effect, found.Tool); {
		case !im.isNewEntry(found.Origin):
		case found.Effect == spec.Allow:
			allows[found.File]++
		case exempt != "":
			im.Skip(found.File, what+"the agent "+exempt+" has an exception to it, which the source cannot say")
		case found.Scope == "" && im.anyClientAllows(found.Permission):
			im.Skip(found.File, what+"in the source it would outrank the rules that allow")
		default:
			if im.settings.addRule(found.File, found.Permission) && !p.Permissions.Verbatim && len(im.clients) > 1 {
				im.Note("%s %s, from %s, now holds in every client", found.Effect, found.Tool, found.File)
			}
			im.take(p, found.Origin)
		}
	}
	for file, count := range allows {
		im.Skip(file, text.Count(count, "allow rule")+": allows stay with "+p.Title+", since those in the source hold in every client")
	}
}

// exemptAgent names an agent for which a client lifts a deny. Our hook would refuse its calls too.
func exemptAgent(client *view.View, rule spec.Permission) string {
	data := &client.Platform.Permissions
	if rule.Effect != spec.Deny || len(data.At) == 0 {
		return ""
	}
	for _, it := range slices.Concat(client.Items, client.Hidden) {
		header := spec.Fields{{Key: data.At[0], Value: it.Page.Get(data.At[0])}}
		if it.Kind == spec.KindAgent && settings.MakesException(data, header, rule) {
			return it.Name
		}
	}
	return ""
}

// anyClientAllows reports whether a rule about a whole tool would cancel an allow that a client has.
func (im *importer) anyClientAllows(rule spec.Permission) bool {
	cancels := func(other spec.Permission) bool { return other.Effect == spec.Allow && other.Name == rule.Name }
	inClient := func(v *view.View) bool {
		return slices.ContainsFunc(v.Rules, func(other settings.FoundRule) bool { return cancels(other.Permission) })
	}
	return slices.ContainsFunc(im.source().Settings.Permissions, cancels) || slices.ContainsFunc(im.clients, inClient) ||
		slices.ContainsFunc(im.settings.rules, func(other *foundRule) bool { return cancels(other.Permission) })
}

// addRule reports whether the rule is new.
func (s *foundSettings) addRule(file string, rule spec.Permission) bool {
	key := ruleKey{rule.Effect, rule.Identity()}
	if s.known[key] {
		return false
	}
	s.known[key] = true
	s.rules = append(s.rules, &foundRule{candidate{path: file, what: fmt.Sprintf("%s %s: ", rule.Effect, rule.Tool)}, rule})
	return true
}

func (im *importer) draftSettings() error {
	return errors.Join(im.draftServers(), im.draftRules(), im.draftHooks())
}

func (im *importer) draftServers() error {
	servers := slices.DeleteFunc(slices.Clone(im.settings.servers), func(s *foundServer) bool { return s.left })
	if len(servers) == 0 {
		return nil
	}
	im.Imported[kindServer] += len(servers)
	return im.EditYAML("mcp", func(root *yaml.Node) error {
		all := yamledit.Mapping(root, "servers")
		for _, found := range servers {
			server, node := *found.Server, new(yaml.Node)
			server.Platforms = im.audience(func(name string) bool { return found.Targets(name) && !slices.Contains(found.without, name) })
			if err := node.Encode(&server); err != nil {
				return err
			}
			all.Content = append(all.Content, yamledit.Node(server.Name), node)
		}
		return nil
	})
}

func (im *importer) draftRules() error {
	rules := slices.DeleteFunc(slices.Clone(im.settings.rules), func(r *foundRule) bool { return r.left })
	if len(rules) == 0 {
		return nil
	}
	im.Imported[kindRule] += len(rules)
	return im.EditYAML("permissions", func(root *yaml.Node) error {
		for _, effect := range spec.Effects() {
			for _, rule := range rules {
				if rule.Effect == effect {
					listed := yamledit.List(root, string(effect))
					listed.Content = append(listed.Content, yamledit.Node(rule.String()))
				}
			}
		}
		return nil
	})
}
