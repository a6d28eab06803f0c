package spec

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// packDir stands for the pack's folder, whose name each project chooses.
const packDir = "${PACK_DIR}"

// A packPolicy is a pack's permissions, hooks and servers, without what only a project may set.
type packPolicy struct {
	source   trellisdir.Source
	problems *schemas.Diagnostics

	limits   []Permission // denies and asks
	allows   []granted[Permission]
	hooks    []granted[Hook]
	servers  []granted[*Server]
	withheld []string // as in PackContent

	scriptsHash string // once known
}

// A granted value is off until its grant is accepted.
type granted[T any] struct {
	value T
	grant packpin.Grant
}

func newGranted[T any](value T, kind packpin.GrantKind, at schemas.Position, lines ...string) granted[T] {
	return granted[T]{value, packpin.Grant{Kind: kind, Text: strings.Join(lines, "\n"), At: fmt.Sprintf("%s:%d", at.File, at.Line)}}
}

func grantsOf[T any](list []granted[T]) (grants []packpin.Grant) {
	for _, entry := range list {
		grants = append(grants, entry.grant)
	}
	return grants
}

func accepted[T any](pack packpin.Pack, list []granted[T]) (values []T) {
	for _, entry := range list {
		if pack.Accepts(entry.grant) {
			values = append(values, entry.value)
		}
	}
	return values
}

func (p *packPolicy) grants() []packpin.Grant {
	return slices.Concat(grantsOf(p.allows), grantsOf(p.hooks), grantsOf(p.servers))
}

// addPolicy adds a pack's denies and asks to the project, and what is accepted of the rest.
func (l *loader) addPolicy(pack packpin.Pack) {
	policy, settings := l.readPolicy(pack.Source), &l.project.Settings
	settings.Permissions = slices.Concat(settings.Permissions, policy.limits, accepted(pack, policy.allows))
	hooks, servers := accepted(pack, policy.hooks), accepted(pack, policy.servers)
	l.anchorAtHome(pack.Dir, hooks, servers)
	l.project.Hooks = append(l.project.Hooks, hooks...)
	for _, server := range servers {
		if !slices.ContainsFunc(settings.Servers, func(s *Server) bool { return s.isCalled(server.Name) }) {
			settings.Servers = append(settings.Servers, server)
		}
	}
	slices.SortFunc(settings.Servers, func(a, b *Server) int { return strings.Compare(a.Name, b.Name) })
}

// isCalled reports whether some client could know the server by a name.
func (s *Server) isCalled(name string) bool {
	names := slices.AppendSeq([]string{s.Name}, maps.Values(s.Names))
	return slices.ContainsFunc(names, func(own string) bool { return strings.EqualFold(own, name) })
}

func (l *loader) readPolicy(source trellisdir.Source) *packPolicy {
	p := &packPolicy{source: source, problems: &l.problems}
	rules, _, doc := l.permissions(source)
	p.takeRules(rules, doc)
	p.takeHooks(l.hooks(source))
	p.takeServers(l.servers(source))
	return p
}

func (p *packPolicy) withhold(at schemas.Position, what string) {
	p.withheld = append(p.withheld, fmt.Sprintf("%s:%d: %s", path.Base(at.File), at.Line, what))
}

// withholdKeys notes each of the keys that the mapping at a path has.
func (p *packPolicy) withholdKeys(doc *schemas.Document, within []string, keys ...string) {
	for _, key := range keys {
		if steps := append(slices.Clip(within), key); doc != nil && doc.Find(steps...) != nil {
			p.withhold(doc.KeyAt(steps...), key)
		}
	}
}

func (p *packPolicy) takeRules(rules []Permission, doc *schemas.Document) {
	// Even `sandbox: true` can grant, since a client may ask less inside its sandbox.
	p.withholdKeys(doc, nil, "sandbox")
	for _, rule := range rules {
		switch {
		case rule.PathTool() != "" && strings.HasPrefix(strings.TrimPrefix(rule.Scope, "./"), "!"):
			// A client that reads paths as .gitignore does would take it for an exception to the project's rules.
			p.withhold(rule.At, rule.String())
		case rule.Effect == Allow:
			p.allows = append(p.allows, newGranted(rule, packpin.Allow, rule.At, "allow "+rule.String()))
		default:
			p.limits = append(p.limits, rule)
		}
	}
}

func (p *packPolicy) takeHooks(hooks Hooks, doc *schemas.Document) {
	for i, written := range hooks {
		// Such a hook means something only as written into one client's file.
		if written.Native || written.Origin != "" && slices.Equal(written.Platforms, []string{written.Origin}) {
			p.withhold(written.At, "a hook in one client's own dialect")
			continue
		}
		p.withholdKeys(doc, []string{"hooks", strconv.Itoa(i)}, "origin", "options", "group")
		hook := Hook{
			Event: written.Event, Matcher: written.Matcher, Seconds: written.Seconds, Platforms: written.Platforms, At: written.At,
			Command: p.withPackDir(strings.TrimSpace(written.Command), written.At),
		}
		p.hooks = append(p.hooks, newGranted(hook, packpin.Hook, hook.At, "hook "+text.JSON(hook), p.scripts(hook.Command)))
	}
}

func (p *packPolicy) takeServers(servers []*Server, doc *schemas.Document) {
	for _, written := range servers {
		p.withholdKeys(doc, []string{"servers", written.Name}, "names", "places", "overrides")
		server := &Server{ // only what the grant shows
			Name: written.Name, Type: written.Type, Command: written.Command, Args: written.Args, Env: written.Env,
			URL: written.URL, Headers: written.Headers, Platforms: written.Platforms, At: written.At,
		}
		server = server.WithTexts(func(t ServerText) string { return p.withPackDir(t.Text, written.At) })
		settings := text.JSON(struct {
			Type      Transport         `json:"type,omitempty"`
			Command   string            `json:"command,omitempty"`
			Args      []string          `json:"args,omitempty"`
			Env       map[string]string `json:"env,omitempty"`
			URL       string            `json:"url,omitempty"`
			Headers   map[string]string `json:"headers,omitempty"`
			Platforms []string          `json:"platforms,omitzero"`
		}{server.Type, server.Command, server.Args, server.Env, server.URL, server.Headers, server.Platforms})
		lines := []string{"server " + server.Name + " " + settings}
		if server.Transport() == Stdio {
			lines = append(lines, p.scripts(settings))
		}
		p.servers = append(p.servers, newGranted(server, packpin.Server, server.At, lines...))
	}
}

// withPackDir fills in the pack's folder, and reports a path in it that leads nowhere.
func (p *packPolicy) withPackDir(value string, at schemas.Position) string {
	for _, rest := range strings.Split(value, packDir+"/")[1:] {
		// Only the plain start of the path is checked, since a shell may make up the rest.
		if end := strings.IndexAny(rest, " \t\n\"'`\\$*?[{;:|&<>()"); end >= 0 {
			rest = rest[:end]
		}
		if found, _ := fs.Glob(p.source.FS, path.Clean(rest+"*")); found == nil {
			p.problems.Add(schemas.Errorf(at, "the pack brings no file %s", rest).
				WithHint("keep what its hooks and servers run in its scripts/ folder"))
		}
	}
	return strings.ReplaceAll(value, packDir, p.source.Dir)
}

// scripts identifies the pack's files that a command could run, as a line of its grant. A script
// may call any other, so all count but for prompts and rules that the command does not name.
func (p *packPolicy) scripts(command string) string {
	isProse := func(name string) bool {
		prompt := strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".tmpl"), ".md")
		guardrail := path.Dir(name) == "guard" && (path.Ext(name) == ".yaml" || path.Ext(name) == ".yml")
		return !packpin.IsScript(name) && (prompt || guardrail || packpin.IsPolicyFile(name))
	}
	hash := func(counts func(string) bool) string {
		sum, err := packpin.HashOf(p.source.FS, counts)
		if err != nil {
			p.problems.Add(trellisdir.ReadError(p.source.Dir, err))
		}
		return sum
	}
	if p.scriptsHash == "" {
		p.scriptsHash = hash(func(name string) bool { return !isProse(name) })
	}
	line, namesProse := "with the pack's scripts at "+p.scriptsHash, false
	named := hash(func(name string) bool {
		isNamed := isProse(name) && strings.Contains(command, path.Base(name))
		namesProse = namesProse || isNamed
		return isNamed
	})
	if namesProse {
		line += ", and the files that it names at " + named
	}
	return line
}
