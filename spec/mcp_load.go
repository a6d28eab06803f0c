package spec

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/envref"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

type serversFile struct {
	Servers map[string]*Server `yaml:"servers"`
}

// Check returns what loading the server from mcp.yaml would find.
func (s *Server) Check() schemas.Diagnostics {
	data, err := yaml.Marshal(serversFile{map[string]*Server{s.Name: s}})
	if err != nil {
		return schemas.Diagnostics{schemas.Errorf(s.At, "%v", err)}
	}
	var file serversFile
	doc, problems := schemas.Load("mcp", s.At.File, data, &file)
	file.check(doc, &problems)
	return problems
}

func (l *loader) servers(source trellisdir.Source) ([]*Server, *schemas.Document) {
	var file serversFile
	first := len(l.problems)
	doc := l.document(source, "mcp", &file)
	servers := file.check(doc, &l.problems)
	// Another finding could quote the line that holds the secret.
	if found := l.problems[first:]; slices.ContainsFunc(found, func(d schemas.Diagnostic) bool { return d.Sensitive }) {
		for i := range found {
			found[i].Sensitive = true
		}
	}
	return servers, doc
}

func (file *serversFile) check(doc *schemas.Document, problems *schemas.Diagnostics) (servers []*Server) {
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		server := cmp.Or(file.Servers[name], &Server{})
		server.Name, server.At = name, doc.KeyAt("servers", name)
		for i, platform := range server.Platforms {
			server.Platforms[i] = strings.ToLower(platform)
		}
		if slices.Contains(server.Platforms, AllPlatforms) {
			server.Platforms = nil
		}
		for _, platform := range slices.Collect(maps.Keys(server.Overrides)) {
			server.Overrides[strings.ToLower(platform)] = server.Overrides[platform]
		}
		server.Names = lowerKeys(server.Names)
		c := serverCheck{server, doc, problems}
		c.names()
		c.shape()
		c.texts()
		c.overrides()
		servers = append(servers, server)
	}
	return servers
}

// A serverCheck finds what the schema cannot put in plain words.
type serverCheck struct {
	*Server
	doc      *schemas.Document
	problems *schemas.Diagnostics
}

func (c serverCheck) at(path ...string) schemas.Position {
	return c.doc.At(append([]string{"servers", c.Name}, path...)...)
}

// names allows only what every client accepts. A double underscore would be
// taken for the end of the server's name in mcp__SERVER__TOOL.
func (c serverCheck) names() {
	const plain = "abcdefghijklmnopqrstuvwxyz0123456789_-"
	if c.Name == "" || strings.Trim(strings.ToLower(c.Name), plain) != "" || strings.Contains(c.Name+"_", "__") {
		c.problems.Add(schemas.Errorf(c.At, "a server's name has letters and digits, with - or a single _ between them"))
	}
	for name := range c.Env {
		if name == "" || name[0] == '-' || strings.Trim(strings.ToLower(name), plain+".") != "" {
			c.problems.Add(schemas.Errorf(c.doc.KeyAt("servers", c.Name, "env", name), "a variable's name has letters, digits and _"))
		}
	}
}

func (c serverCheck) shape() {
	program, rest, _ := strings.Cut(c.Command, " ")
	switch local := c.Command != ""; {
	case local == (c.URL != ""):
		c.problems.Add(schemas.Errorf(c.At, "the server %q needs either a command or a url", c.Name))
	case local && c.Type != "" && c.Type != Stdio, !local && c.Type == Stdio:
		c.problems.Add(schemas.Errorf(c.at("type"), "a command has the type stdio, and a url http or sse"))
	case local && len(c.Headers) > 0:
		c.problems.Add(schemas.Errorf(c.at("headers"), "headers go with a url").WithHint("give a command its settings in env"))
	case !local && len(c.Args)+len(c.Env) > 0:
		c.problems.Add(schemas.Errorf(c.At, "args and env go with a command").WithHint("give a url its settings in headers"))
	case rest != "" && (!strings.ContainsAny(program, `/\`) || strings.Contains(" "+rest, " -")):
		c.problems.Add(schemas.Errorf(c.at("command"), "a command is one program, and no shell splits it").
			WithHint("write command: %s, and list the rest in args", program))
	case len(c.Args) == 1 && c.at("args") == c.at("args", "0") && strings.ContainsAny(c.Args[0], " ,"):
		c.problems.Add(schemas.Errorf(c.at("args"), "this could be one argument or several").
			WithHint("write a list, such as [-y, docs-mcp]"))
	}
}

func (c serverCheck) texts() {
	for _, t := range c.Texts() {
		at := c.at(t.Field, t.Key)
		if kind := t.Secret(); kind != "" {
			c.refuseSecret(at, kind)
		}
		if err := checkReferences(t); err != nil {
			c.problems.Add(schemas.Errorf(at, "%v", err))
		}
	}
}

func (c serverCheck) overrides() {
	var visit func(path []string, value any)
	visit = func(path []string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, inner := range value {
				visit(append(slices.Clip(path), key), inner)
			}
		case []any:
			for _, inner := range value {
				visit(path, inner)
			}
		case string:
			if kind := secret.InSetting(path[len(path)-1], value); kind != "" {
				c.refuseSecret(c.at(path...), kind)
			}
		}
	}
	for platform, fields := range c.Overrides {
		visit([]string{"overrides", platform}, fields)
	}
}

func (c serverCheck) refuseSecret(at schemas.Position, kind string) {
	d := schemas.Errorf(at, "this looks like a secret (%s), and would be copied into committed files", kind)
	d.Hint, d.Sensitive = "keep it in an environment variable, and write ${NAME} here", true
	c.problems.Add(d)
}

// checkReferences refuses the forms that only some clients expand, since the
// same server would then start differently in each.
func checkReferences(t ServerText) error {
	references, literal := envref.Find(t.Text)
	for _, r := range references {
		switch r.Name {
		case "workspaceFolder":
			return errors.New("${workspaceFolder} is not an environment variable; " +
				"write a path from the project root, such as ./bin/server")
		case "userHome":
			return errors.New("${userHome} is not an environment variable; write ${HOME}")
		}
		literal += r.Default
	}
	if strings.Contains(literal, "${") || strings.Contains(t.Text, "{env:") || strings.Contains(t.Text, "{file:") {
		return errors.New("write a variable as ${NAME} or ${NAME:-default}; each client gets its own form of that")
	}
	name, isBare := strings.CutPrefix(strings.TrimPrefix(t.Text, "Bearer "), "$")
	if _, rest := envref.Find("${" + name + "}"); isBare && name == strings.ToUpper(name) && rest == "" {
		return fmt.Errorf("most clients pass $%s on as it is; write ${%s}", name, name)
	}
	return nil
}
