// Package spec is the canonical model of a project's source, and its loader.
// The vocabulary is Claude Code's.
package spec

import (
	"slices"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// A Project is a whole source: its own files, its packs and the built-in
// pack, with precedence applied. Items are sorted by name.
type Project struct {
	Config   Config
	Agents   []*Agent
	Skills   []*Skill
	Commands []*Command
	// Rules start with instructions.md, if there is one.
	Rules []*Rule
	// Folders are the sub-folders that some of the rules and skills are for, in order.
	Folders []string

	Settings Settings
	Hooks    Hooks
	Workflow *workflowmd.Workflow // nil without workflow.md
	Guard    guardrules.Set
}

// Items lists every agent, skill, command and rule.
func (p *Project) Items() []*Item {
	return slices.Concat(itemsOf(p.Rules), itemsOf(p.Agents), itemsOf(p.Skills), itemsOf(p.Commands))
}

// DropHeaders empties the Header of each item, to free a tenth of a large project's memory.
// Once the project is rendered, they serve only to give a finding its line.
func (p *Project) DropHeaders() {
	empty := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: 1, Column: 1}
	for _, item := range p.Items() {
		item.Header.Root = empty
	}
}

type anyItem interface{ item() *Item }

func itemsOf[T anyItem](typed []T) []*Item {
	items := make([]*Item, len(typed))
	for i, t := range typed {
		items[i] = t.item()
	}
	return items
}

// Kind is what an item is. It is also the name of its header's schema.
type Kind string

// The kinds of item.
const (
	KindInstructions Kind = "instructions"
	KindAgent        Kind = "agent"
	KindSkill        Kind = "skill"
	KindCommand      Kind = "command"
	KindRule         Kind = "rule"
)

// An Item is what all kinds have in common.
type Item struct {
	Kind Kind
	// Name is the item's identity. A command's has its namespaces: "db/migrate".
	Name        string
	Description string
	// Source is the file's path from the project root, or BuiltinDir and a path.
	Source string
	// Folder is the sub-folder of the project that the item is for, or "" for all of it.
	Folder string
	// Platforms limits where the item goes. Nil is everywhere, empty nowhere.
	Platforms []string
	// Places are the files that the team wrote for the item, which stay where they are.
	Places []string
	// Typed is the header of an item with Places, in its own spelling and without our keys.
	Typed Fields
	// Overrides holds native header fields, by platform.
	Overrides map[string]Fields
	// Fields are the header's keys that have no place of their own in the
	// model, in the order written.
	Fields Fields
	Body   Body
	Header *schemas.Document
	// HeaderText is the header as typed.
	HeaderText string
}

func (i *Item) item() *Item { return i }

// Targets reports whether the item goes to a platform.
func (i *Item) Targets(platform string) bool {
	return i.Platforms == nil || slices.Contains(i.Platforms, platform)
}

// Field returns the value of a key in Fields, or nil.
func (i *Item) Field(key string) any {
	if at := i.Fields.Index(key); at >= 0 {
		return i.Fields[at].Value
	}
	return nil
}

// An Agent is a sub-agent. Its thinking, fallbackModels and Claude's own keys
// are in Fields.
type Agent struct {
	Item
	Tools   ToolLimit
	Model   string // empty to inherit
	Timeout time.Duration
	// Context names the task manifest that the agent receives: "test.jsonl".
	Context  string
	Provider string // the platform that runs it as a channel worker
	Labels   []string
}

// A Skill is a SKILL.md with the files beside it.
type Skill struct {
	Item
	Assets []Asset
}

// An Asset is a file beside a skill, copied byte for byte.
type Asset struct {
	Path       string // within the skill's folder
	Source     string
	Executable bool
	// Content is read from the source when it is needed, unless it is small.
	Content Content
}

// Content is the bytes of a file, which need not be in memory. It has the methods
// WriteTo(io.Writer) and Size.
type Content = fsx.Content

// A Command is a slash command. Its body uses Claude's placeholders.
type Command struct{ Item }

// A Rule is text that a client loads by itself.
type Rule struct {
	Item
	Activation Activation
	// Paths are globs from the project root, for OnPaths.
	Paths []string
	// Local is the scope of a folder's rule as typed, with Paths from that folder.
	Local Scope
}

// Activation says when a rule is loaded.
type Activation string

// The values of Activation.
const (
	Always    Activation = "always"
	OnPaths   Activation = "paths"   // when a matching file is in play
	OnRequest Activation = "request" // when the model or the user asks for it
)

// ServerNames lists the project's MCP servers.
func (p *Project) ServerNames() (names []string) {
	for _, server := range p.Settings.Servers {
		names = append(names, server.Name)
	}
	return names
}
