// Package platforms describes each client as data: a folder with a
// platform.toml and templates. A project's own files replace the built-in
// ones of the same name, and a platform.toml can extend another platform's.
package platforms

import (
	"cmp"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A Platform is one client's platform.toml, with what it inherits.
// schemas/platform.json describes every key, and a test keeps the two in step.
type Platform struct {
	Name  string
	Title string `toml:"title"`
	// OptIn keeps the platform out of spec.AllPlatforms, so that a config has to name it.
	OptIn bool `toml:"opt_in"`
	// FormerNames are what the client was called before.
	FormerNames []string `toml:"former_names"`
	// Detect lists paths that show that a team uses the client. DetectText has the
	// files that show it only if they hold some text.
	Detect     []string          `toml:"detect"`
	DetectText map[string]string `toml:"detect_text"`
	// Default platforms are those of a new project that shows no signs of any.
	Default bool `toml:"default"`
	// Confirmed lists the features that the real client was seen to honour.
	Confirmed       []string      `toml:"confirmed"`
	DefaultDispatch spec.Dispatch `toml:"dispatch"`
	// Models matches the model names that the client knows.
	Models *Pattern `toml:"models"`
	// Tools maps each canonical tool that an agent can have to the names that grant
	// it. This, Hooks.Tools and Import.Tools all come from the file's [tools].
	Tools  map[string][]string
	Limits Limits `toml:"limits"`

	Instructions Instructions `toml:"instructions"`
	Folders      Folders      `toml:"folders"`
	Agent        Target       `toml:"agent"`
	Inline       Target       `toml:"inline"` // what an agent becomes on a client without sub-agents
	Skill        Skill        `toml:"skill"`
	Command      Target       `toml:"command"`
	Rule         Target       `toml:"rule"`
	Arguments    Arguments    `toml:"arguments"`
	Escapes      []Escape     `toml:"escapes"`

	Hooks       Hooks       `toml:"hooks"`
	MCP         MCP         `toml:"mcp"`
	Permissions Permissions `toml:"permissions"`
	Worker      Worker      `toml:"worker"`
	Session     Session     `toml:"session"`
	Logs        Logs        `toml:"logs"`
	Import      Import      `toml:"import"`

	// Home comes from user.toml, and is empty for a project.
	Home Home

	project   fs.FS
	ancestors []folder
	own       bool
}

// Dispatch says how the platform runs agents in a project.
func (p *Platform) Dispatch(config spec.Config) spec.Dispatch {
	if p.Agent.Path == "" {
		return spec.Inline
	}
	return cmp.Or(config.Dispatch[p.Name], p.DefaultDispatch, spec.Native)
}

// AgentName is the name under which the client knows an agent, and reports it
// to hooks.
func (p *Platform) AgentName(name string) string {
	if p.Agent.PlainNames || !p.Agent.FreeNames && !spec.IsPortable(name) {
		name = spec.Slug(spec.KindAgent, name)
	}
	if !p.Agent.PlainNames {
		return name
	}
	var plain strings.Builder
	for _, r := range name {
		switch {
		case r == '.':
			plain.WriteByte('-')
		case r > 'z':
			fmt.Fprintf(&plain, "u%x", r)
		default:
			plain.WriteRune(r)
		}
	}
	return plain.String()
}

// Limits says how the client limits an agent's tools.
type Limits struct {
	Style LimitStyle `toml:"style"`
	// MCPTool and MCPServer spell an MCP grant, with {server} and {tool}.
	MCPTool   string `toml:"mcp_tool"`
	MCPServer string `toml:"mcp_server"`
	// MCPAny matches every MCP tool.
	MCPAny string `toml:"mcp_any"`
	// MCPUnlisted is true if an agent has MCP tools whatever its list says.
	MCPUnlisted bool `toml:"mcp_unlisted"`
	// Unlisted are the canonical tools that an agent has whatever its list says.
	Unlisted []string `toml:"unlisted"`
	// All is the list for an agent with no limit, where leaving it out gives less.
	All []string `toml:"all"`
	// AlwaysList adds every tool's names to All.
	AlwaysList bool `toml:"always_list"`
	// None is the list for an agent with no tools, where an empty one may give more.
	None []string `toml:"none"`
	// Others are the client's tools that have no canonical name.
	Others []string `toml:"others"`
}

// LimitStyle is a client's mechanism for tool limits.
type LimitStyle string

// The limit styles.
const (
	// VerbatimList takes the source's lists as they are.
	VerbatimList LimitStyle = "verbatim"
	// AllowList takes the names of the tools that the agent may use.
	AllowList LimitStyle = "allow-list"
	// DenyMap takes a map in which the unwanted tools are denied. It grants
	// nothing, since an agent's grant would cancel the project's denies.
	DenyMap LimitStyle = "deny-map"
	// Flags has no list of tools, only header fields that each turn some tools off.
	Flags LimitStyle = "flags"
)

// Instructions says where the client finds always-on text.
type Instructions struct {
	File string `toml:"file"`
	// Fallback is read while File does not exist.
	Fallback  string   `toml:"fallback"`
	AlsoReads []string `toml:"also_reads"`
	// FirstOf is for a client that reads only the first of these files that exists. File is one of them.
	FirstOf []string `toml:"first_of"`
	// Import is the line by which File imports {path}.
	Import string `toml:"import"`
	// Shares is other clients' file, which File imports so that the text exists once.
	Shares string `toml:"shares"`
	// Bridge is a file of ours that holds that line, so that File need not exist.
	Bridge string `toml:"bridge"`
	// Private is a second File, which other clients do not read.
	Private string `toml:"private"`
	// Local is a person's own File, which is out of git. No output depends on it.
	Local string `toml:"local"`
	// NamedIn and FallbackIn are settings by which a repository names other files for File and Fallback.
	NamedIn    *SettingKey `toml:"named_in"`
	FallbackIn *SettingKey `toml:"fallback_in"`
	// PreferFallback leaves File uncreated where the fallback will do.
	PreferFallback bool `toml:"prefer_fallback"`
	MaxBytes       int  `toml:"max_bytes"`
}

// Skill says where the client finds skills. A skill has one rendering, so
// there is no template or field map.
type Skill struct {
	// Folders are where we may write, the preferred one first.
	Folders   []string `toml:"folders"`
	AlsoReads []string `toml:"also_reads"`
	// OneLevel is true if it does not look in sub-folders of those.
	OneLevel bool `toml:"one_level"`
	// PlainNames limits names to those that Agent Skills allows.
	PlainNames bool `toml:"plain_names"`
	// Dedupes is true if the client keeps one of two skills with one name.
	Dedupes        bool `toml:"dedupes"`
	MaxDescription int  `toml:"max_description"`
	// MaxListed is how much of a skill's or command's description the model is sent at the start.
	MaxListed int `toml:"max_listed"`
	// NamesOnly is true if the model is sent no description of a skill at the start.
	NamesOnly bool `toml:"names_only"`
	// Honours lists the header keys beyond Agent Skills that the client acts on.
	Honours []string `toml:"honours"`
	// ManualFile, within a skill, keeps the model from starting it; ManualText is its content.
	ManualFile string `toml:"manual_file"`
	ManualText string `toml:"manual_text"`
	// Needs is a setting without which the client does not use skills well.
	Needs *Setting `toml:"needs"`
}

// A Setting is one value in a client's shared settings file.
type Setting struct {
	File   string   `toml:"file"`
	Format string   `toml:"format"`
	Path   []string `toml:"path"`
	Value  any      `toml:"value"`
}

// Arguments says how a command's text gets its arguments. What is left empty
// is put in words instead.
type Arguments struct {
	// Verbatim says that the client reads the source's placeholders, so the text stays as it is.
	Verbatim bool   `toml:"verbatim"`
	All      string `toml:"all"`
	// Nth is a positional argument, with {n} counting from one or {i} from zero.
	Nth string `toml:"nth"`
	// Shell runs {command} and puts its output in the text.
	Shell string `toml:"shell"`
}

// An Escape respells text that the client would otherwise run or replace.
type Escape struct {
	// In lists the kinds of file concerned.
	In []spec.Kind `toml:"in"`
	// Holds lists texts, one of which is in every match. A body with none is not searched.
	Holds []string `toml:"holds"`
	Match *Pattern `toml:"match"`
	To    string   `toml:"to"`
	// Undo is set if the client itself undoes the escape, so that nothing is
	// lost. Its first group is the original text.
	Undo *Pattern `toml:"undo"`
	// Remains names the cases in which the client does not undo it.
	Remains string `toml:"remains"`
	// Why is what the client would do with the text.
	Why string `toml:"why"`
}

// Apply returns text with the escape made, if it concerns that kind of file.
func (e Escape) Apply(kind spec.Kind, text string) string {
	mayMatch := func(held string) bool { return strings.Contains(text, held) }
	if !slices.Contains(e.In, kind) || e.Holds != nil && !slices.ContainsFunc(e.Holds, mayMatch) {
		return text
	}
	return e.Match.Regexp().ReplaceAllString(text, e.To)
}

// Misreads reports whether the client would give a meaning to some of text.
func (p *Platform) Misreads(kind spec.Kind, text string) bool {
	return slices.ContainsFunc(p.Escapes, func(e Escape) bool { return e.Apply(kind, text) != text })
}

// Unescape returns text as the client's model gets it.
func (p *Platform) Unescape(kind spec.Kind, text string) string {
	for _, e := range slices.Backward(p.Escapes) {
		if e.Undo != nil && slices.Contains(e.In, kind) {
			text = e.Undo.Regexp().ReplaceAllString(text, "$1")
		}
	}
	return text
}

// A Pattern is a regular expression that is compiled on first use.
type Pattern struct {
	source string
	// Regexp is valid for any platform that a Catalog returns.
	Regexp func() *regexp.Regexp
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) error {
	p.source = string(text)
	p.Regexp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(p.source) })
	return nil
}
