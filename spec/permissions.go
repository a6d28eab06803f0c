package spec

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// An Effect is what a permission rule does to the calls that it matches.
type Effect string

// The effects.
const (
	Allow Effect = "allow"
	Ask   Effect = "ask"
	Deny  Effect = "deny"
)

// Effects lists the effects from weakest to strongest. Of the rules that match
// a call, the strongest decides.
func Effects() []Effect { return []Effect{Allow, Ask, Deny} }

// Outranks reports whether e decides a call that both effects apply to.
func (e Effect) Outranks(other Effect) bool {
	return slices.Index(Effects(), e) > slices.Index(Effects(), other)
}

// A Permission is a rule of permissions.yaml. Its String is the rule in
// Claude's syntax, which ParsePermission reads back.
type Permission struct {
	Effect Effect
	Tool
	At schemas.Position
}

// ParsePermission reads a rule such as "Bash(git push:*)" or "Read(./.env)".
// The tool may be one that is not Known.
func ParsePermission(effect Effect, rule string) (Permission, error) {
	// A no-break space, as copied from a web page, would make a rule match nothing.
	rule = strings.TrimSpace(strings.ReplaceAll(rule, "\u00a0", " "))
	p := Permission{Effect: effect, Tool: ParseTool(rule)}
	name, scope, scoped := strings.Cut(rule, "(")
	switch {
	case strings.ContainsFunc(rule, unicode.IsControl):
		return p, errors.New("a rule must be one line of plain text")
	case p.Name == "" || strings.Trim(strings.ToLower(strings.TrimSpace(name)), "abcdefghijklmnopqrstuvwxyz0123456789_-.*") != "":
		return p, errors.New("a rule is a tool, or a tool with a pattern, such as Bash(git push:*)")
	case scoped && !strings.HasSuffix(scope, ")"):
		return p, errors.New("the rule must end with the ) that closes its pattern")
	case scoped && strings.TrimSpace(strings.TrimSuffix(scope, ")")) == "":
		return p, fmt.Errorf("the pattern is empty; write %s alone for every use of the tool", p.Name)
	}
	// Claude ignores a path on these tools, and checks Edit and Read for them.
	if family := toolFamily(p.Name); p.Scope != "" && (family == "Edit" || family == "Read") {
		p.Name = family
	}
	return p, p.checkScope()
}

func (t Tool) checkScope() error {
	server, _, isMCP := t.MCP()
	switch {
	case isMCP && server == "":
		return errors.New("name a server, as in mcp__wiki or mcp__wiki__search")
	case t.Scope == "":
	case isMCP:
		return errors.New("an MCP rule takes no pattern; write mcp__SERVER__TOOL")
	case t.Name == "Bash" && strings.TrimSpace(strings.TrimSuffix(t.Scope, ":*")) == "":
		return errors.New("the command before :* is missing")
	case t.Name == "WebFetch" && (t.Domain() == "" || strings.ContainsAny(t.Domain(), "/: ")):
		return errors.New("write a host name alone, as in WebFetch(domain:example.com)")
	case t.Name == "Read" || t.Name == "Edit":
		if !doublestar.ValidatePattern(t.Path().Glob) {
			return errors.New("the path pattern has a [ that is not closed, or ends with \\")
		}
	}
	return nil
}

// toolFamily returns the tool whose rules also govern the named one.
func toolFamily(name string) string {
	switch name {
	case "Write", "NotebookEdit":
		return "Edit"
	case "Grep", "Glob":
		return "Read"
	}
	return name
}

// Governs reports whether the rule is about the named tool, scope aside. Edit
// governs every tool that writes, and Read with a path every tool that reads.
func (p Permission) Governs(name string) bool {
	return p.Covers(name) || toolFamily(name) == p.Name && (p.Name == "Edit" || p.Scope != "")
}

// A CommandPattern is the scope of a Bash rule.
type CommandPattern struct {
	// Text has single spaces between words, and * for any run of characters.
	Text string
	// Prefix is true if more words may follow Text.
	Prefix bool
}

// Command reads the scope as a command pattern: "git push:*" and "git push *"
// are the same prefix.
func (t Tool) Command() CommandPattern {
	text, prefix := strings.CutSuffix(t.Scope, ":*")
	if !prefix {
		text, prefix = strings.CutSuffix(t.Scope, " *")
	}
	return CommandPattern{Text: strings.Join(strings.Fields(text), " "), Prefix: prefix}
}

// Words returns the pattern's words, if each stands for itself in a shell.
func (c CommandPattern) Words() (words []string, literal bool) {
	return strings.Fields(c.Text), !strings.ContainsAny(c.Text, "*?\"'`\\$|&;<>(){}[]")
}

// MatchesCommand reports whether the scope matches one simple command, given
// as its words without quoting. An empty scope matches every command.
func (t Tool) MatchesCommand(words []string) bool {
	if t.Scope == "" {
		return true
	}
	pattern := t.Command()
	text, line := unquoted(pattern.Text), unquoted(strings.Join(words, " "))
	return match.Wildcard(text, line) || pattern.Prefix && match.Wildcard(text+" *", line)
}

func unquoted(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, `"`, ""), "'", "")
}

// A PathBase is the folder that a path pattern starts from.
type PathBase string

// The values of PathBase, spelled as a rule spells them.
const (
	FromProject    PathBase = "/"
	FromHome       PathBase = "~/"
	FromFilesystem PathBase = "//"
)

// A PathPattern is the scope of a Read or Edit rule. It also covers all that is
// inside a folder that it matches.
type PathPattern struct {
	Base PathBase
	Glob string // from Base; "**/" leads a name that matches at any depth
}

// Path reads the scope as a path pattern, as .gitignore would: a name without
// a slash matches at any depth.
func (t Tool) Path() PathPattern {
	glob, folder := strings.CutSuffix(t.Scope, "/")
	pattern := PathPattern{Base: FromProject}
	switch {
	case strings.HasPrefix(t.Scope, "//"):
		pattern.Base, glob = FromFilesystem, strings.TrimLeft(glob, "/")
	case glob == "~" || strings.HasPrefix(glob, "~/"):
		pattern.Base, glob = FromHome, strings.TrimLeft(glob[1:], "/")
	case glob == "" || glob == "." || glob == "**":
		glob = ""
	case strings.Contains(glob, "/") || glob == "..":
		glob = strings.TrimLeft(strings.TrimPrefix(glob, "./"), "/")
	default:
		glob = "**/" + glob
	}
	if pattern.Glob = glob; glob == "" || folder {
		pattern.Glob = strings.TrimPrefix(glob+"/**", "/")
	}
	return pattern
}

// Path is Tool.Path, except that a deny or ask of ./name or name/** holds at any
// depth, as it does in Claude Code. Only a leading / ties it to the root.
func (p Permission) Path() PathPattern {
	pattern := p.Tool.Path()
	name := strings.TrimSuffix(pattern.Glob, "/**")
	if p.Effect != Allow && pattern.Base == FromProject && !strings.HasPrefix(p.Scope, "/") && !strings.Contains(name, "/") && name != "**" && name != ".." {
		pattern.Glob = "**/" + pattern.Glob
	}
	return pattern
}

// MatchesPath reports whether the scope matches an absolute path. An empty scope
// matches every path.
func (t Tool) MatchesPath(path, root, home string) bool {
	return t.Scope == "" || t.Path().matches(path, root, home)
}

// MatchesPath is Tool.MatchesPath for the rule's own Path.
func (p Permission) MatchesPath(path, root, home string) bool {
	return p.Scope == "" || p.Path().matches(path, root, home)
}

// matches ignores letter case, since some file systems do.
func (pattern PathPattern) matches(path, root, home string) bool {
	base := root
	switch pattern.Base {
	case FromHome:
		base = home
	case FromFilesystem:
		base = filepath.VolumeName(path) + string(filepath.Separator)
	}
	glob := pattern.Glob
	for glob == ".." || strings.HasPrefix(glob, "../") {
		base, glob = filepath.Dir(base), strings.TrimPrefix(glob[2:], "/")
	}
	relative, err := filepath.Rel(strings.ToLower(base), strings.ToLower(path))
	if relative = filepath.ToSlash(relative); err != nil || relative == ".." || strings.HasPrefix(relative, "../") {
		return false
	}
	// Braces are plain characters in .gitignore.
	glob = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(glob), "{", "[{]"), "}", "[}]")
	return glob == "" || doublestar.MatchUnvalidated(glob, relative) || doublestar.MatchUnvalidated(glob+"/**", relative)
}

// Domain returns the host pattern of a WebFetch scope, or "".
func (t Tool) Domain() string {
	if domain, ok := strings.CutPrefix(strings.ToLower(t.Scope), "domain:"); ok {
		return strings.TrimSuffix(strings.TrimSpace(domain), ".")
	}
	return ""
}

// MatchesURL reports whether the scope matches the host of a URL. An empty
// scope matches every URL.
func (t Tool) MatchesURL(address string) bool {
	if t.Scope == "" {
		return true
	}
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	// Only the host matters, and clients fetch paths that net/url refuses.
	_, host, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(host, `/\?#`); end >= 0 {
		host = host[:end]
	}
	host = (&url.URL{Host: host[strings.LastIndexByte(host, '@')+1:]}).Hostname()
	return match.Wildcard(t.Domain(), strings.TrimSuffix(strings.ToLower(host), "."))
}

// MatchesName reports whether the scope of an Agent or Skill rule matches a
// name. An empty scope matches every name.
func (t Tool) MatchesName(name string) bool {
	return t.Scope == "" || match.Wildcard(strings.ToLower(t.Command().Text), strings.ToLower(name))
}
