package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/source/envref"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A route is the way in which a text's variables reach a server.
type route int

const (
	plain       route = iota // there are none
	expanded                 // the client expands its own form
	passedOn                 // NAME: ${NAME}, from the client's environment
	bearerToken              // Authorization: Bearer ${NAME}, by name
	wholeHeader              // Header: ${NAME}, by name
	noRoute
)

const bearerPrefix = "Bearer "

func routeOf(m *platforms.MCP, t spec.ServerText) route {
	references, _ := envref.Find(t.Text)
	if references == nil {
		return plain
	}
	first := references[0]
	switch {
	case slices.Contains(m.Expands, t.Field):
		return expanded
	case t.Field == "env" && t.Text == first.String() && first.Name == t.Key && (m.Inherits || m.ForwardKey != ""):
		return passedOn
	case t.Field == "headers" && m.BearerKey != "" && strings.EqualFold(t.Key, "Authorization") &&
		t.Text == bearerPrefix+first.String():
		return bearerToken
	case t.Field == "headers" && m.HeaderVarsKey != "" && t.Text == first.String():
		return wholeHeader
	}
	return noRoute
}

// misreads reports whether the client would act on the plain part of a text.
func misreads(m *platforms.MCP, t spec.ServerText) bool {
	if m.Misreads == nil || !slices.Contains(m.Expands, t.Field) || !strings.ContainsAny(t.Text, "$!%{") {
		return false
	}
	return m.Misreads.Regexp().MatchString(envref.Replace(t.Text, func(envref.Reference) string { return " " }))
}

// losesDefault returns a reference whose default the client cannot give.
func losesDefault(m *platforms.MCP, t spec.ServerText) (envref.Reference, bool) {
	references, _ := envref.Find(t.Text)
	i := slices.IndexFunc(references, func(r envref.Reference) bool { return r.HasDefault })
	if i < 0 || m.Defaults && routeOf(m, t) == expanded {
		return envref.Reference{}, false
	}
	return references[i], true
}

// needsLaunch reports whether a local server must be started through our launcher
// for a text to reach it intact. The launcher is no help where the client would
// itself expand the text among the launcher's arguments.
func needsLaunch(m *platforms.MCP, t spec.ServerText) bool {
	_, lost := losesDefault(m, t)
	return routeOf(m, t) == noRoute || (lost || misreads(m, t)) && !slices.Contains(m.Expands, "args")
}

// translate puts a server's references in the form of the first client, and
// reports what any of them loses.
func (r *renderer) translate(server *spec.Server, clients []*platforms.Platform) nativeServer {
	m := &clients[0].MCP
	native := nativeServer{headerVars: map[string]string{}}
	launched := r.launched(server, clients)
	if launched != nil {
		server = launched
	}
	var moved []spec.ServerText
	native.Server = server.WithTexts(func(t spec.ServerText) string {
		if launched != nil && t.Field != "env" {
			return t.Text
		}
		r.reportText(server, t, clients)
		references, _ := envref.Find(t.Text)
		switch routeOf(m, t) {
		case passedOn:
			if m.ForwardKey != "" {
				native.forwarded = append(native.forwarded, t.Key)
			}
		case bearerToken:
			native.bearer = references[0].Name
		case wholeHeader:
			native.headerVars[t.Key] = references[0].Name
		default:
			return envref.Replace(t.Text, func(reference envref.Reference) string { return spellReference(m, reference) })
		}
		moved = append(moved, t)
		return ""
	})
	for _, t := range moved {
		delete(native.Env, t.Key)
		delete(native.Headers, t.Key)
	}
	return native
}

func spellReference(m *platforms.MCP, reference envref.Reference) string {
	name := reference.Name
	if reference.HasDefault && m.Defaults {
		name += ":-" + reference.Default
	}
	return strings.Replace(m.Reference, "NAME", name, 1)
}

func (r *renderer) reportText(server *spec.Server, t spec.ServerText, clients []*platforms.Platform) {
	for _, p := range clients {
		if reference, lost := losesDefault(&p.MCP, t); lost {
			r.lose(p, loss.Lost, server, "%s has no default values: %s needs %s to be set", p.Title, place(t), reference.Name)
		}
		if misreads(&p.MCP, t) {
			r.lose(p, loss.Lost, server, "%s takes a $ in %s for a variable", p.Title, place(t))
		}
	}
}

// launched returns the server with our launcher as its command, or nil if no
// client needs the launcher.
func (r *renderer) launched(server *spec.Server, clients []*platforms.Platform) *spec.Server {
	if server.Transport() != spec.Stdio {
		return nil
	}
	line := callback.Launch{Env: map[string]string{}, Argv: append([]string{server.Command}, server.Args...)}
	needed := false
	for _, p := range clients {
		var places []string
		for _, t := range server.Texts() {
			if !needsLaunch(&p.MCP, t) {
				continue
			}
			if places = append(places, place(t)); t.Field == "env" {
				line.Env[t.Key] = t.Text
			}
		}
		if places != nil {
			needed = true
			r.lose(p, loss.Changed, server, "%s cannot expand %s as written, so `%s runtime launch` does",
				p.Title, strings.Join(slices.Compact(places), ", "), r.project.Config.Runtime.Command)
		}
	}
	if !needed {
		return nil
	}
	out, words := *server, line.Through(r.project.Config.Runtime.Command)
	out.Command, out.Args, out.Env = words[0], words[1:], map[string]string{}
	maps.Copy(out.Env, server.Env)
	maps.DeleteFunc(out.Env, func(name, _ string) bool { _, moved := line.Env[name]; return moved })
	if slices.ContainsFunc(clients, func(p *platforms.Platform) bool { return !p.MCP.Inherits }) {
		passOn(&clients[0].MCP, out.Env, words)
	}
	return &out
}

// passOn adds the variables that the launcher will look up to its environment.
func passOn(m *platforms.MCP, env map[string]string, words []string) {
	references, _ := envref.Find(strings.Join(words, "\n"))
	for _, reference := range references {
		passed := envref.Reference{Name: reference.Name, HasDefault: reference.HasDefault && m.Defaults}
		t := spec.ServerText{Field: "env", Key: passed.Name, Text: passed.String()}
		if _, set := env[t.Key]; !set && routeOf(m, t) != noRoute {
			env[t.Key] = t.Text
		}
	}
}
