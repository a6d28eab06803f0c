package platforms

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A Target says where and how one kind of item is written.
type Target struct {
	// Path has {name}, in which namespaces are folders, or {flat}, in which
	// they are joined by hyphens. It is empty if the client lacks the kind.
	Path string `toml:"path"`
	// OtherPath takes its place where the team has a file with the name of its first folder.
	OtherPath string `toml:"other_path"`
	Template  string `toml:"template"`
	// HeaderByLine says that the client takes the rest of a key's line for its value, quotes included.
	HeaderByLine bool    `toml:"header_by_line"`
	Fields       []Field `toml:"fields"`
	// PassKeys writes every other key of the source's header too, but for NeverPass.
	PassKeys  bool     `toml:"pass_keys"`
	NeverPass []string `toml:"never_pass"`
	// ImportVerbatim says that a file of this kind is valid source, which import copies.
	ImportVerbatim bool `toml:"import_verbatim"`
	// As is the kind of file written instead, where the client lacks this kind.
	As spec.Kind `toml:"as"`
	// AlsoReads lists other folders in which the client finds this kind.
	AlsoReads []string `toml:"also_reads"`
	// Borrows is true if a copy in one of those folders serves as well as ours.
	Borrows bool `toml:"borrows"`
	// Dedupes is true if the client's own copy hides the others of that name.
	Dedupes bool `toml:"dedupes"`
	// HiddenBySkill is true if a skill takes the place of a command of its name.
	HiddenBySkill bool `toml:"hidden_by_skill"`
	// Sigil starts a command's name where a user types it, and Separator follows each namespace. See Call.
	Sigil     string `toml:"sigil"`
	Separator string `toml:"separator"`
	// Listed is true if the model is told of each command at the start, as of a skill.
	Listed bool `toml:"listed"`
	// Unlisted is true if the model learns of agents only when it looks for them.
	Unlisted bool `toml:"unlisted"`
	// Imports is true if the client expands an @path in a rule.
	Imports bool `toml:"imports"`
	// PlainNames limits names to a-z, digits, hyphens and underscores.
	PlainNames bool `toml:"plain_names"`
	// FreeNames lets a name hold any sign, spaces included.
	FreeNames bool `toml:"free_names"`
	// RefusedNames matches the names under which the client does not load the file.
	RefusedNames *Pattern `toml:"refused_names"`
	// MinChars is the shortest text with which the client loads an agent.
	MinChars int `toml:"min_chars"`
	// Activations lists the kinds of rule that the client has.
	Activations []spec.Activation `toml:"activations"`
	// LastResort keeps the folder for rules that cannot go in the instructions.
	LastResort bool `toml:"last_resort"`
	// MaxBytes is the size at which the client cuts the text.
	MaxBytes int `toml:"max_bytes"`
}

// Format is the syntax of a target's files.
type Format string

// The formats.
const (
	Markdown Format = "markdown"
	TOML     Format = "toml"
	JSON     Format = "json"
)

// Format follows from the path's extension.
func (t *Target) Format() Format {
	switch extension := path.Ext(t.Path); extension {
	case ".toml", ".json":
		return Format(extension[1:])
	}
	return Markdown
}

// TemplateName is the target's own template, else its format's.
func (t *Target) TemplateName() string { return cmp.Or(t.Template, string(t.Format())+".tmpl") }

// Folder is the part of the path that all items have in common.
func (t *Target) Folder() string {
	prefix, _, _ := strings.Cut(t.Path, "{")
	return path.Dir(prefix + "x")
}

// PathFor is where an item of that name goes.
func (t *Target) PathFor(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(t.Path, "{name}", name), "{flat}", strings.ReplaceAll(name, "/", "-"))
}

// Call returns the two parts of what a user types to start a command, such as "/" and "db:migrate".
func (t *Target) Call(name string) (sigil, spelled string) {
	return cmp.Or(t.Sigil, "/"), strings.ReplaceAll(name, "/", cmp.Or(t.Separator, ":"))
}

// Takes reports whether a field comes from a canonical key.
func (t *Target) Takes(canonical string) bool { return t.FieldFrom(canonical) != nil }

// FieldFrom returns the first field that comes from a canonical key, or nil.
func (t *Target) FieldFrom(canonical string) *Field {
	if i := slices.IndexFunc(t.Fields, func(f Field) bool { return f.Source() == canonical }); i >= 0 {
		return &t.Fields[i]
	}
	return nil
}

// A Field is one key of a native header. Import reads it backwards.
type Field struct {
	Key string `toml:"key"`
	// From is the canonical key, if it is not Key. Beside the source's own keys
	// there are "body", "toolServers" and "toolPermissions".
	From string `toml:"from"`
	// Value makes the field a constant.
	Value any `toml:"value"`
	// When limits the field to rules of these activations.
	When []spec.Activation `toml:"when"`
	// Without limits the field to agents that have none of these tools.
	Without []string `toml:"without"`
	// Stops lists the tools that the field really takes away.
	Stops []string `toml:"stops"`
	// Values translates the canonical values. Any other is lost.
	Values map[string]string `toml:"values"`
	// Join makes one text of a list.
	Join string `toml:"join"`
	// Unit is that of a time: "ms", "s" or "min".
	Unit string `toml:"unit"`
	// Max is the most characters that the client accepts.
	Max int `toml:"max"`
	// OneLine joins a text's lines.
	OneLine bool `toml:"one_line"`
	// Derive fills a missing description from the text.
	Derive bool `toml:"derive"`
	// Globs is "gitignore" where "*.go" matches at any depth and braces work.
	// Otherwise globs are written from the root, with braces expanded.
	Globs string `toml:"globs"`
}

// Source is the canonical key that the field comes from, or "" for a constant.
func (f *Field) Source() string {
	if f.Value != nil {
		return ""
	}
	return cmp.Or(f.From, f.Key)
}

// Limits reports whether a field is part of an agent's tool limit.
func (f *Field) Limits() bool {
	return f.Without != nil || slices.Contains([]string{"tools", "disallowedTools", "toolServers", "toolPermissions"}, f.Source())
}
