package settings

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/source/envref"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A serverFile is a file of servers, with the clients that it is written for.
type serverFile struct {
	path    string
	clients []*platforms.Platform
}

func (r *renderer) servers() {
	if len(r.project.Settings.Servers) == 0 {
		return
	}
	files := r.serverFiles()
	for _, file := range files {
		for _, server := range r.project.Settings.Servers {
			r.server(file, server)
		}
	}
}

func (r *renderer) serverFiles() []serverFile {
	// A file that another client is about to get counts as being there.
	present := func(path string) bool {
		return r.exists(path) || slices.ContainsFunc(r.enabled, func(p *platforms.Platform) bool {
			return slices.Equal(p.MCP.Files, []string{path}) && r.firstServerFor(p) != nil
		})
	}
	var files []serverFile
	for _, p := range r.enabled {
		first := r.firstServerFor(p)
		if len(p.MCP.Files) == 0 {
			for _, server := range r.project.Settings.Servers {
				if server.Targets(p.Name) {
					r.lose(p, loss.Lost, server, "%s takes no MCP servers from a project", p.Title)
				}
			}
			continue
		}
		path := choose(p.MCP.Files, present)
		for _, other := range p.MCP.Files {
			if p.MCP.FirstOnly && first != nil && other != path && r.exists(other) {
				r.lose(p, loss.Lost, first, "%s does not read %s once %s exists; move its servers to %s",
					p.Title, other, path, first.At.File)
			}
		}
		if i := slices.IndexFunc(files, func(f serverFile) bool { return f.path == path }); i >= 0 {
			files[i].clients = append(files[i].clients, p)
		} else {
			files = append(files, serverFile{path, []*platforms.Platform{p}})
		}
	}
	return files
}

func (r *renderer) firstServerFor(p *platforms.Platform) *spec.Server {
	if i := slices.IndexFunc(r.project.Settings.Servers, func(s *spec.Server) bool { return s.Targets(p.Name) }); i >= 0 {
		return r.project.Settings.Servers[i]
	}
	return nil
}

// server writes one entry that is right for all of the file's clients.
func (r *renderer) server(file serverFile, server *spec.Server) {
	var clients, unable []*platforms.Platform
	for _, p := range file.clients {
		if !server.Targets(p.Name) {
			continue
		}
		if why := whyUnusable(&p.MCP, server); why != "" {
			r.lose(p, loss.Lost, server, "left out: %s %s", p.Title, why)
			unable = append(unable, p)
			continue
		}
		clients = append(clients, p)
	}
	if clients == nil {
		return
	}
	for _, p := range r.enabled {
		if !server.Targets(p.Name) && (slices.Contains(file.clients, p) || slices.Contains(p.MCP.AlsoReads, file.path)) {
			r.lose(p, loss.Widened, server, "%s reads %s too", p.Title, file.path)
		}
	}
	value := r.serverValue(&clients[0].MCP, r.translate(server, clients))
	value = r.overridden(value, server, append(clients, unable...))
	name := server.Name
	for _, p := range clients {
		name = cmp.Or(server.Names[p.Name], name)
	}
	for _, p := range clients {
		r.add(p, p.MCP.SettingsFile, file.path,
			merge.Entry{Path: under(p.MCP.At, name), Value: value, Source: server.At.File})
	}
}

// A nativeServer is a server whose references are in a client's form.
type nativeServer struct {
	*spec.Server
	forwarded  []string
	bearer     string
	headerVars map[string]string
}

func (r *renderer) serverValue(m *platforms.MCP, server nativeServer) spec.Fields {
	var value spec.Fields
	put := func(key string, content any) {
		if reflect.ValueOf(content).Len() > 0 {
			value = append(value, spec.Field{Key: m.Key(server.Transport(), key), Value: content})
		}
	}
	put("type", m.Types[server.Transport()])
	if m.Argv && server.Command != "" {
		put("command", append([]string{server.Command}, server.Args...))
	} else {
		put("command", server.Command)
		put("args", server.Args)
	}
	put("env", server.Env)
	put(m.ForwardKey, server.forwarded)
	put("url", server.URL)
	put(m.BearerKey, server.bearer)
	put("headers", server.Headers)
	put(m.HeaderVarsKey, server.headerVars)
	value = withKeys(value, m.Constants)
	if r.allowsServer(server.Name) {
		value = withKeys(value, m.Allowed)
	}
	return value
}

// allowsServer reports whether every tool of a server may run unasked.
func (r *renderer) allowsServer(name string) bool {
	allowed := false
	for _, rule := range r.project.Settings.Permissions {
		switch server, tool, isMCP := rule.MCP(); {
		case !isMCP || !match.Wildcard(server, name):
		case rule.Effect == spec.Ask:
			return false
		case rule.Effect == spec.Allow && tool == "" && server == name:
			allowed = true
		}
	}
	return allowed
}

// overridden applies the overrides of a file's clients. The first one to set a key wins.
func (r *renderer) overridden(value spec.Fields, server *spec.Server, clients []*platforms.Platform) spec.Fields {
	overrides := map[string]any{}
	for _, p := range clients {
		own := server.Overrides[p.Name]
		for _, key := range slices.Sorted(maps.Keys(own)) {
			if earlier, set := overrides[key]; !set {
				overrides[key] = own[key]
			} else if !reflect.DeepEqual(earlier, own[key]) {
				r.lose(p, loss.Lost, server, "another client of the same file sets %s differently", key)
			}
		}
	}
	return withKeys(value, overrides)
}

// withKeys sets keys of an object, and removes those that are set to nil.
func withKeys(object spec.Fields, keys map[string]any) spec.Fields {
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if i := slices.IndexFunc(object, func(m spec.Field) bool { return m.Key == key }); i >= 0 {
			object[i].Value = keys[key]
		} else {
			object = append(object, spec.Field{Key: key, Value: keys[key]})
		}
	}
	return slices.DeleteFunc(object, func(m spec.Field) bool { return m.Value == nil })
}

// whyUnusable says why a client could never reach a server, or "". Such an entry
// is left out, since it would hide a working one in the user's own settings.
func whyUnusable(m *platforms.MCP, server *spec.Server) string {
	if _, known := m.Types[server.Transport()]; !known {
		return "does not speak the " + string(server.Transport()) + " transport"
	}
	if server.Transport() == spec.Stdio {
		return ""
	}
	for _, t := range server.Texts() {
		if references, _ := envref.Find(t.Text); routeOf(m, t) == noRoute {
			return "cannot put " + references[0].String() + " in " + place(t)
		}
		if misreads(m, t) {
			return "would not take " + place(t) + " as plain text"
		}
	}
	return ""
}

func place(t spec.ServerText) string {
	if t.Field == "env" || t.Field == "headers" {
		return strings.TrimSuffix(t.Field, "s") + " " + t.Key
	}
	return t.Field
}
