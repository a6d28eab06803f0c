package settings

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/source/envref"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

func (r *reader) servers() error {
	m := &r.platform.MCP
	file, content, err := r.open(m.SettingsFile)
	servers, _ := content.(spec.Fields)
	for _, member := range servers {
		r.names = append(r.names, member.Key)
		server, err := readServer(r.platform, member)
		if err != nil {
			r.leave(file, "MCP server "+member.Key, err.Error())
			continue
		}
		entry := merge.Entry{Path: under(m.At, member.Key), Value: member.Value}
		r.Servers = append(r.Servers, FoundServer{server, originOf(file, entry)})
	}
	return err
}

// fields are a native server's keys that have not been read yet.
type fields map[string]any

// text takes a key out if it holds a text; list and table do likewise.
func (f fields) text(key string) string {
	text, ok := f[key].(string)
	if ok {
		delete(f, key)
	}
	return text
}

func (f fields) list(key string) (texts []string) {
	list, ok := f[key].([]any)
	for _, element := range list {
		text, isText := element.(string)
		if !isText {
			return nil
		}
		texts = append(texts, text)
	}
	if ok {
		delete(f, key)
	}
	return texts
}

func (f fields) table(key string) map[string]string {
	table, ok := f[key].(map[string]any)
	texts := map[string]string{}
	for name, value := range table {
		texts[name] = fmt.Sprint(value)
	}
	if ok {
		delete(f, key)
	}
	return texts
}

func withMaps(value any) any {
	switch value := value.(type) {
	case spec.Fields:
		table := map[string]any{}
		for _, member := range value {
			table[member.Key] = withMaps(member.Value)
		}
		return table
	case []any:
		list := make([]any, len(value))
		for i, element := range value {
			list[i] = withMaps(element)
		}
		return list
	case float64:
		if value == float64(int64(value)) {
			return int64(value) // or a large one would be written with an exponent
		}
	}
	return value
}

func readServer(p *platforms.Platform, member spec.Field) (*spec.Server, error) {
	m := &p.MCP
	table, _ := withMaps(member.Value).(map[string]any)
	rest := fields(table)
	transport := transportOf(m, rest)
	key := func(canonical string) string { return m.Key(transport, canonical) }
	server := &spec.Server{
		Name: member.Key, Env: rest.table(key("env")), URL: rest.text(key("url")), Headers: rest.table(key("headers")),
	}
	if plain := plainName(member.Key); plain != member.Key {
		server.Name, server.Names = plain, map[string]string{p.Name: member.Key}
	}
	if server.URL == "" {
		server.URL = rest.text(m.OtherURLKey)
	}
	if argv := rest.list(key("command")); len(argv) > 0 {
		server.Command, server.Args = argv[0], argv[1:]
	} else {
		server.Command, server.Args = rest.text(key("command")), rest.list(key("args"))
	}
	if word := rest.text(key("type")); word == "" && transport == spec.SSE {
		server.Type = spec.SSE
	} else if err := readType(m, server, word); err != nil {
		return nil, err
	}
	server, err := readReferences(m, server, rest)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(rest, func(key string, value any) bool {
		isDefault := key == "enabled" && value == true || key == "disabled" && value == false
		return isDefault || reflect.DeepEqual(value, m.Constants[key])
	})
	if len(rest) > 0 {
		server.Overrides = map[string]map[string]any{p.Name: rest}
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(rest)), restrictsServer) {
		server.Platforms = spec.PlatformList{p.Name}
	}
	if problems := server.Check(); problems.HasErrors() {
		return nil, errors.New(problems[0].Message)
	}
	return server, nil
}

// plainName returns a server's name if every client accepts it, or else the nearest one that they do.
func plainName(name string) string {
	if !(&spec.Server{Name: name, Command: "-"}).Check().HasErrors() {
		return name
	}
	return spec.Slug(spec.KindSkill, name)
}

// transportOf tells a server's transport by the key that holds its URL. Where
// both have one key it says HTTP, and the server's type decides.
func transportOf(m *platforms.MCP, server fields) spec.Transport {
	for _, transport := range []spec.Transport{spec.HTTP, spec.SSE} {
		if server[m.Key(transport, "url")] != nil {
			return transport
		}
	}
	return spec.Stdio
}

// restrictsServer reports whether a native key turns a server or some of its
// tools off. Other clients would not know it, so they do not get the server.
func restrictsServer(key string) bool {
	key = strings.ToLower(key)
	return slices.ContainsFunc([]string{"enabled", "disabled", "include", "exclude"}, func(word string) bool {
		return strings.HasPrefix(key, word)
	})
}

func readType(m *platforms.MCP, server *spec.Server, word string) error {
	switch word {
	case "", m.Types[spec.Stdio], m.Types[spec.HTTP], "stdio", "local", "http", "streamable-http":
	case m.Types[spec.SSE], "sse":
		server.Type = spec.SSE
	default:
		return fmt.Errorf("its transport, %s, is not one that other clients have", word)
	}
	return nil
}

// readReferences undoes translate.
func readReferences(m *platforms.MCP, server *spec.Server, rest fields) (*spec.Server, error) {
	line, launched := callback.UnwrapLaunch(append([]string{server.Command}, server.Args...))
	var err error
	server = server.WithTexts(func(t spec.ServerText) string {
		if launched && t.Field != "env" {
			return t.Text
		}
		if !slices.Contains(m.Expands, t.Field) {
			t.Text = withoutAliases(m, t.Text)
			if references, _ := envref.Find(t.Text); references != nil {
				err = fmt.Errorf("the client takes %s in %s as plain text, and the source would not", references[0], place(t))
			}
			return t.Text
		}
		if t.Text = canonicalText(m, t.Text); misreads(m, t) {
			err = fmt.Errorf("%s has a meaning that only this client knows", place(t))
		}
		return t.Text
	})
	for _, name := range rest.list(m.ForwardKey) {
		server.Env[name] = envref.Reference{Name: name}.String()
	}
	if name := rest.text(m.BearerKey); name != "" {
		server.Headers["Authorization"] = bearerPrefix + envref.Reference{Name: name}.String()
	}
	for header, name := range rest.table(m.HeaderVarsKey) {
		server.Headers[header] = envref.Reference{Name: name}.String()
	}
	if launched {
		passed := map[string]string{}
		passOn(m, passed, server.Args)
		maps.DeleteFunc(server.Env, func(name, value string) bool { return passed[name] == value })
		maps.Copy(server.Env, line.Env)
		server.Command, server.Args = line.Argv[0], line.Argv[1:]
	}
	return server, err
}

// withoutAliases respells the client's own variables, such as one for the project's folder.
func withoutAliases(m *platforms.MCP, text string) string {
	for _, alias := range slices.Sorted(maps.Keys(m.Aliases)) {
		text = strings.ReplaceAll(text, alias, m.Aliases[alias])
	}
	return text
}

func canonicalText(m *platforms.MCP, text string) string {
	if !strings.ContainsAny(text, "${") {
		return text
	}
	text = withoutAliases(m, text)
	forms := []string{m.Reference}
	if m.Misreads != nil && m.Misreads.Regexp().MatchString("$NAME") {
		forms = append(forms, "$NAME")
	}
	for _, form := range forms {
		reference := regexp.MustCompile(strings.Replace(regexp.QuoteMeta(form), "NAME", `([A-Za-z_]\w*)`, 1))
		text = reference.ReplaceAllString(text, "$${$1}")
	}
	return text
}

// Reconcile merges other, which is p's version of a server, into server. What
// differs becomes overrides for p. It reports false, and changes nothing, if
// overrides cannot express the differences.
func Reconcile(server, other *spec.Server, p *platforms.Platform) bool {
	r := &renderer{project: &spec.Project{Config: spec.Config{Runtime: spec.RuntimeConfig{Command: "-"}}}}
	native := func(s *spec.Server) map[string]any {
		return withMaps(r.serverValue(&p.MCP, r.translate(s, []*platforms.Platform{p}))).(map[string]any)
	}
	have, want := native(server), native(other)
	overrides := map[string]any{}
	for key := range have {
		overrides[key] = nil
	}
	maps.Copy(overrides, want)
	maps.DeleteFunc(overrides, func(key string, value any) bool { return reflect.DeepEqual(value, have[key]) })
	launched := slices.ContainsFunc(r.Losses, func(l loss.Loss) bool { return l.Class == loss.Changed })
	if len(overrides) > 0 && launched || whyUnusable(&p.MCP, server) != "" {
		return false
	}
	if maps.Copy(overrides, other.Overrides[p.Name]); len(overrides) > 0 {
		if server.Overrides == nil {
			server.Overrides = map[string]map[string]any{}
		}
		server.Overrides[p.Name] = overrides
	}
	if !server.Targets(p.Name) {
		server.Platforms = append(server.Platforms, p.Name)
	}
	return true
}
