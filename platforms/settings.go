package platforms

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A SettingsFile is a file that the team edits too.
type SettingsFile struct {
	// Files are the names that the client reads. The first that exists is used,
	// else the first of all. There are none if the client has no such file.
	Files  []string `toml:"files"`
	Format string   `toml:"format"`
	// Header holds the other top-level keys that the file needs.
	Header map[string]any `toml:"header"`
	// At is the path of keys to the servers or the rules.
	At []string `toml:"at"`
}

// MCP says how a client is given MCP servers. schemas/platform.json
// describes every key.
type MCP struct {
	SettingsFile
	// FirstOnly says that an earlier one of Files hides the later ones.
	FirstOnly bool     `toml:"first_only"`
	AlsoReads []string `toml:"also_reads"`
	// Types has the transports that the client knows, each with the value of
	// its type key, or "" for no such key.
	Types map[spec.Transport]string `toml:"types"`
	// Keys renames type, command, args, env, url and headers.
	Keys map[string]string `toml:"keys"`
	// TransportKeys renames them for one transport, and comes before Keys.
	TransportKeys map[spec.Transport]map[string]string `toml:"transport_keys"`
	// OtherURLKey is a second key for a url, which only import needs.
	OtherURLKey string `toml:"other_url_key"`
	// Argv says that the command and its arguments are one list.
	Argv bool `toml:"argv"`
	// Constants are added to every server, and Allowed to one that a rule allows.
	Constants map[string]any `toml:"constants"`
	Allowed   map[string]any `toml:"allowed"`

	MCPVariables `toml:"variables"`
}

// MCPVariables says how a server's entry can use environment variables.
type MCPVariables struct {
	// Reference is the client's form of ${NAME}, and Expands the fields in which it works.
	Reference string   `toml:"reference"`
	Expands   []string `toml:"expands"`
	// Defaults says that ${NAME:-default} works.
	Defaults bool `toml:"defaults"`
	// Misreads matches plain text to which the client gives a meaning there.
	Misreads *Pattern `toml:"misreads"`
	// Aliases maps the client's own variables to the source's text for them.
	Aliases map[string]string `toml:"aliases"`
	// Inherits says that a server gets the client's whole environment.
	Inherits bool `toml:"inherits"`
	// These keys of a server hold names of variables: a list to pass on to it, the
	// one with a bearer token, and one for each header.
	ForwardKey    string `toml:"forward_key"`
	BearerKey     string `toml:"bearer_key"`
	HeaderVarsKey string `toml:"header_vars_key"`
}

// Key returns the client's name for a key of a server with that transport.
func (m *MCP) Key(transport spec.Transport, canonical string) string {
	if own, ok := m.TransportKeys[transport][canonical]; ok {
		return own
	}
	if own, ok := m.Keys[canonical]; ok {
		return own
	}
	return canonical
}

// Permissions says how a client is given permission rules.
type Permissions struct {
	SettingsFile
	Style RuleStyle `toml:"style"`
	// Verbatim says that the client reads the source's rules as they are, so it needs no Forms.
	Verbatim bool `toml:"verbatim"`
	// Effects has the effects that we may write, each with the client's word for it.
	Effects map[spec.Effect]string `toml:"effects"`
	// Forms spells a rule by its Form. {} stands for the command, path or name,
	// and {server} for an MCP server. A rule needs all the texts of its form.
	Forms map[Form][]string `toml:"forms"`
	Paths PathStyle         `toml:"paths"`
	// Enforces lists the forms in which a deny holds without our hook. Commands
	// and paths rarely do: most clients miss "A=1 git push" and "cat .env".
	Enforces []Form `toml:"enforces"`
	// SplitsLines says that the client judges each command of "a && b".
	SplitsLines bool `toml:"splits_lines"`
	// NoAllow says why no allow is written, where Effects has none.
	NoAllow string `toml:"no_allow"`
	// Lines and Tables hold the syntax of those two styles.
	Lines  LineSyntax  `toml:"lines"`
	Tables TableSyntax `toml:"tables"`
	// Needs lists elements that a settings file must have for the rules to load.
	Needs []NeededElement `toml:"needs"`
	// Switches maps a tool to the setting that turns it off, where no rule can.
	Switches map[string]Setting `toml:"switches"`
	// Lists names the lists that the client wants even when they are empty.
	Lists []spec.Effect `toml:"always_lists"`
	// Sandbox has no File if the client has no sandbox that a project can set up.
	Sandbox PathSandbox `toml:"sandbox"`
}

// LineSyntax is the syntax of a file that has a line for each rule.
type LineSyntax struct {
	// Write is the line, with {text} or its quoted {words}, {decision} and {source}.
	Write string `toml:"write"`
	// Import splits a file at ReadStart, and takes the first group of the other two from each part.
	ReadStart    *Pattern `toml:"read_start"`
	ReadWords    *Pattern `toml:"read_words"`
	ReadDecision *Pattern `toml:"read_decision"`
	// OtherDecision says what a rule does whose decision is not among Effects.
	OtherDecision string `toml:"other_decision"`
}

// TableSyntax is the syntax of a TOML file that has a table for each rule.
type TableSyntax struct {
	Name        string `toml:"name"`
	DecisionKey string `toml:"decision_key"`
	// ConditionKeys are the keys that Forms use, in the same order.
	ConditionKeys []string `toml:"condition_keys"`
	// IgnoredKeys do not change which calls a rule matches, so import drops them.
	IgnoredKeys []string `toml:"ignored_keys"`
	// PriorityKey holds the number by which one rule wins over another, whatever their effects.
	PriorityKey string `toml:"priority_key"`
	// Extras holds more lines for each rule, by effect.
	Extras map[spec.Effect]string `toml:"extras"`
}

// A NeededElement is a value in a list of a shared settings file.
type NeededElement struct {
	Setting
	// Default adds it only to a list that we create.
	Default bool `toml:"default"`
}

// A RuleStyle is the shape of a client's rules.
type RuleStyle string

// The values of RuleStyle. The last two are whole files of ours.
const (
	RuleLists  RuleStyle = "lists"  // EFFECT: [TEXT]
	RuleMap    RuleStyle = "map"    // TOOL: {PATTERN: EFFECT}, the last match winning; a text is TOOL or TOOL:PATTERN
	RuleLines  RuleStyle = "lines"  // a line of text for each rule
	RuleTables RuleStyle = "tables" // a TOML table for each rule; a text is KEY=VALUE;KEY=VALUE
)

// A PathStyle is how a client matches paths. Both start at the project root.
type PathStyle string

// The values of PathStyle.
const (
	GlobPaths     PathStyle = "glob"     // as .gitignore, but nothing ties a bare name to the root
	WildcardPaths PathStyle = "wildcard" // * also matches slashes
)

// support is one word for the table of platforms.
func (m *MCP) support() string {
	switch {
	case len(m.Files) == 0:
		return "none"
	case m.Reference == "" && m.BearerKey == "":
		return "partial" // no remote server can be given a token
	}
	return "native"
}

// support is one word for the table of platforms.
func (p *Permissions) support() string {
	switch {
	case len(p.Files) == 0:
		return "hook"
	case p.EnforcesAll():
		return "native"
	}
	return "partial"
}

// A Form is a kind of permission rule: a tool's name for the whole tool, or one
// of the constants.
type Form string

// The forms of rules that are not about a whole tool.
const (
	FormPrefix  Form = "prefix"  // Bash(git push:*)
	FormProgram Form = "program" // Bash(git:*), where it differs from FormPrefix
	FormCommand Form = "command" // Bash(make test)
	FormPattern Form = "pattern" // Bash(git * main)
	FormRead    Form = "reading" // Read(./.env)
	FormEdit    Form = "editing" // Edit(/db/**)
	FormDomain  Form = "domain"  // WebFetch(domain:example.com)
	FormAgent   Form = "named_agent"
	FormSkill   Form = "named_skill"
	FormServer  Form = "server" // mcp__wiki
	FormTool    Form = "tool"   // mcp__wiki__search

	// EveryForm, in Permissions.Enforces, says that all rules stay in force without our hook.
	EveryForm Form = "all"
)

// EnforcesAll reports whether every rule stays in force without our hook, which then only backs them.
func (p *Permissions) EnforcesAll() bool { return slices.Contains(p.Enforces, EveryForm) }
