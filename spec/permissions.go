package spec

import (
	"errors"
	"fmt"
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

const toolNameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_-.*"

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
	case p.Name == "" || strings.Trim(strings.ToLower(strings.TrimSpace(name)), toolNameCharacters) != "":
		return p, errors.New("a rule is a tool, or a tool with a pattern, such as Bash(git push:*)")
	case scoped && !strings.HasSuffix(scope, ")"):
		return p, errors.New("the rule must end with the ) that closes its pattern")
	case scoped && strings.TrimSpace(strings.TrimSuffix(scope, ")")) == "":
		return p, fmt.Errorf("the pattern is empty; write %s alone for every use of the tool", p.Name)
	}
	// Claude Code ignores Write(path) or Grep(path), and applies Edit(path) and Read(path) to those tools.
	if p.Scope != "" && p.PathTool() != "" {
		p.Name = p.PathTool()
	}
	if effect != Allow && p.listsChoices() && match.ExpandBraces(p.Scope) == nil {
		return p, fmt.Errorf("the braces expand to more than the limit of %d patterns", match.MaxGlobPatterns)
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

// PathTool returns the tool whose path rules apply to this one: "Edit" for a tool
// that writes files, "Read" for one that reads them, and "" for any other.
func (t Tool) PathTool() string {
	switch t.Name {
	case "Edit", "Write", "NotebookEdit":
		return "Edit"
	case "Read", "Grep", "Glob":
		return "Read"
	}
	return ""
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

// Words returns the pattern's words, and whether they are literal: free of
// wildcards, quotes and the shell's operators.
func (c CommandPattern) Words() (words []string, literal bool) {
	return strings.Fields(c.Text), !strings.ContainsAny(c.Text, "*?\"'`\\$|&;<>(){}[]")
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
	singleName := !strings.Contains(name, "/") && name != "**" && name != ".."
	if p.Effect != Allow && pattern.Base == FromProject && !strings.HasPrefix(p.Scope, "/") && singleName {
		pattern.Glob = "**/" + pattern.Glob
	}
	return pattern
}

// Expanded returns the rule itself and, for a deny or an ask whose path lists
// choices in braces, one more rule for each: Edit(*.{pem,key}) adds Edit(*.pem)
// and Edit(*.key). Clients read braces as plain characters. An allow is not
// expanded, since it would then grant more than it does in Claude Code.
func (p Permission) Expanded() []Permission {
	rules := []Permission{p}
	if p.Effect == Allow || !p.listsChoices() {
		return rules
	}
	scopes := match.ExpandBraces(p.Scope)
	if scopes == nil {
		scopes = []string{"//**"} // too many to list, so restrict every path
	}
	for _, scope := range scopes {
		if scope != "" && scope != p.Scope {
			rules = append(rules, Permission{Effect: p.Effect, Tool: Tool{Name: p.Name, Scope: scope}, At: p.At})
		}
	}
	return rules
}

func (t Tool) listsChoices() bool {
	return t.PathTool() != "" && strings.Contains(t.Scope, "{") && strings.Contains(t.Scope, ",")
}

// Domain returns the host pattern of a WebFetch scope, or "".
func (t Tool) Domain() string {
	if domain, ok := strings.CutPrefix(strings.ToLower(t.Scope), "domain:"); ok {
		return strings.TrimSuffix(strings.TrimSpace(domain), ".")
	}
	return ""
}
