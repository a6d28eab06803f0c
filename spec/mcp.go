package spec

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/envref"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A Transport is how a client talks to an MCP server.
type Transport string

// The transports.
const (
	Stdio Transport = "stdio"
	HTTP  Transport = "http"
	SSE   Transport = "sse"
)

// A Server is an entry of mcp.yaml. Its texts may hold references.
type Server struct {
	Name string `yaml:"-"`
	// Type may be empty; Transport gives the default.
	Type    Transport         `yaml:"type,omitempty"`
	Command string            `yaml:"command,omitempty"`
	Args    []string          `yaml:"args,omitempty,flow"`
	Env     map[string]string `yaml:"env,omitempty"`
	URL     string            `yaml:"url,omitempty"`
	Headers map[string]string `yaml:"headers,omitempty"`
	// Platforms limits where the server goes. Nil is everywhere, empty nowhere.
	Platforms PlatformList `yaml:"platforms,omitempty,flow"`
	// Names has the server's name in the platforms where the team's is not a plain one.
	Names map[string]string `yaml:"names,omitempty,flow"`
	// Places are further files in which a client has it.
	Places []string `yaml:"places,omitempty,flow"`
	// Overrides holds native keys, by platform. A nil value removes a key.
	Overrides map[string]map[string]any `yaml:"overrides,omitempty"`
	At        schemas.Position          `yaml:"-"`
}

// A PlatformList is written out even when it is empty, which differs from nil.
type PlatformList []string

// IsZero implements yaml.IsZeroer.
func (p PlatformList) IsZero() bool { return p == nil }

// Transport returns the server's type, given or implied.
func (s *Server) Transport() Transport {
	if s.URL == "" {
		return Stdio
	}
	return cmp.Or(s.Type, HTTP)
}

// Targets reports whether the server goes to a platform.
func (s *Server) Targets(platform string) bool {
	return s.Platforms == nil || slices.Contains(s.Platforms, platform)
}

// A ServerText is one string of a server: its command, URL, an argument, a
// variable or a header.
type ServerText struct {
	Field string // command, args, env, url or headers
	Key   string // the name or index within the field, if it has several
	// Label is what the text is a value of: a variable, a header or a flag.
	Label string
	Text  string
}

// Texts lists all that may hold a reference, in a fixed order.
func (s *Server) Texts() []ServerText {
	texts := []ServerText{{Field: "command", Text: s.Command}, {Field: "url", Text: s.URL}}
	for i, arg := range s.Args {
		text := ServerText{Field: "args", Key: strconv.Itoa(i), Text: arg}
		if i > 0 && strings.HasPrefix(s.Args[i-1], "-") && !strings.Contains(s.Args[i-1], "=") {
			text.Label = s.Args[i-1]
		}
		texts = append(texts, text)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		texts = append(texts, ServerText{"env", name, name, s.Env[name]})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Headers)) {
		texts = append(texts, ServerText{"headers", name, name, s.Headers[name]})
	}
	return texts
}

// WithTexts returns a copy of the server in which each text is changed.
func (s *Server) WithTexts(change func(ServerText) string) *Server {
	out := *s
	out.Args, out.Env, out.Headers = nil, maps.Clone(s.Env), maps.Clone(s.Headers)
	for _, t := range s.Texts() {
		switch text := change(t); t.Field {
		case "command":
			out.Command = text
		case "url":
			out.URL = text
		case "args":
			out.Args = append(out.Args, text)
		case "env":
			out.Env[t.Key] = text
		case "headers":
			out.Headers[t.Key] = text
		}
	}
	return &out
}

// Secret returns the kind of credential that the text spells out, or "".
func (t ServerText) Secret() string {
	// A default is a literal too.
	withDefaults := envref.Replace(t.Text, func(r envref.Reference) string { return cmp.Or(r.Default, r.String()) })
	return secret.InSetting(t.Label, withDefaults)
}
