// Package guardrules is the model and loader of guardrail files. The compiler
// validates them with it, and internal/runtime/guard enforces them.
package guardrules

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// Set holds the guardrails of a project and its packs.
type Set struct {
	// Files are the files that the rules came from.
	Files []string
	// Unaccepted are the packs whose commands were left out.
	Unaccepted []string

	Paths        []PathRule
	NeedTask     []PathRule // paths that only a task may change
	Dependencies []Rule
	Tools        []ListRule // Values are programs
	Workflows    []StepsRule
	Commands     []Rule
	Checkpoints  []Checkpoint
	Sizes        []SizeRule
	Python       []ListRule // Values hold the rule's setting, such as an indent
	Languages    []ListRule // Values are language codes
	Secrets      []SecretsRule
	Patterns     []PatternRule
}

// Kind is the key that a rule is written under.
type Kind string

// The kinds of rule.
const (
	ReadOnlyPaths         Kind = "read_only_paths"
	ForbiddenPaths        Kind = "forbidden_paths"
	RequireTask           Kind = "require_task"
	ForbiddenDependencies Kind = "forbidden_dependencies"
	AllowedTools          Kind = "allowed_tools"
	WorkflowSteps         Kind = "workflow"
	AllowedPaths          Kind = "allowed_paths"
	DenyCommands          Kind = "deny_commands"
	Checkpoints           Kind = "checkpoints"
	MaxAddedLines         Kind = "max_added_lines"
	MaxChangedFiles       Kind = "max_changed_files"
	PythonIndent          Kind = "python_indent"
	QuoteStyle            Kind = "quote_style"
	Docstrings            Kind = "docstrings"
	DocstringLanguages    Kind = "docstring_languages"
	SecretsScan           Kind = "secrets_scan"
	ForbiddenPatterns     Kind = "forbidden_patterns"
	// SelfProtection is in force whenever any other rule is.
	SelfProtection Kind = "self_protection"
)

// A Rule is what all rules have in common.
type Rule struct {
	Kind Kind
	// Subject tells rules of one kind apart: a path, a command or a name.
	Subject string
	At      schemas.Position
	// Message is the author's advice on what to do instead.
	Message string
}

// ID names the rule in one word, for reports and waivers.
func (r Rule) ID() string {
	if r.Subject == "" {
		return string(r.Kind)
	}
	return string(r.Kind) + ":" + strings.Join(strings.Fields(r.Subject), "_")
}

// Named reports whether name is the rule's ID, kind or subject.
func (r Rule) Named(name string) bool {
	id := r.ID()
	_, subject, _ := strings.Cut(id, ":")
	return slices.ContainsFunc([]string{id, string(r.Kind), subject}, func(mine string) bool {
		return mine != "" && strings.EqualFold(strings.TrimSuffix(mine, "/"), strings.TrimSuffix(name, "/"))
	})
}

// A PathRule protects the paths that its glob matches.
type PathRule struct {
	Rule
	Glob match.PathGlob
}

// A ListRule is a rule with a list of values.
type ListRule struct {
	Rule
	Values  []string
	Exclude match.PathGlobs // for a rule on files
}

// A SizeRule limits how many lines a change adds, or how many files it touches.
type SizeRule struct {
	Rule
	Limit   int
	Exclude match.PathGlobs
}

// A SecretsRule forbids added lines that hold a credential.
type SecretsRule struct {
	Rule
	Exclude match.PathGlobs
}

// A PatternRule forbids added lines that match a regular expression.
type PatternRule struct {
	Rule
	Paths match.PathGlobs // empty means all
	Regex string
}

// A StepsRule is the steps of the tasks whose dev_type is its Subject.
type StepsRule struct {
	Rule
	Allowed match.PathGlobs
	// AllowedAt locates Allowed.
	AllowedAt schemas.Position
	Steps     []Step
}

// A Step is one step of a task.
type Step struct {
	Name, Description string
	At                schemas.Position
	Outputs           []string
	Commands          []string
	Timeout           time.Duration
	Allowed           match.PathGlobs
	// Once says that the commands need not pass again on the finished work.
	Once bool
}

// A Checkpoint is a command that must pass before others. Subject is its name.
type Checkpoint struct {
	Rule
	Before  []string
	Run     string
	Timeout time.Duration
	// Silent says that the command must print nothing.
	Silent     bool
	EmptyFiles []string
	// Exclude are the files whose changes alone call for no pass.
	Exclude match.PathGlobs
}

// A Case is an example of what the rules should allow or deny.
type Case struct {
	Name      string   `yaml:"name"`
	Run       string   `yaml:"run"`
	Write     string   `yaml:"write"`
	Content   string   `yaml:"content"`
	Delete    string   `yaml:"delete"`
	TaskType  string   `yaml:"task_type"`
	StepsDone []string `yaml:"steps_done"`
	Expect    string   `yaml:"expect"`
	Rule      string   `yaml:"rule"`

	At schemas.Position `yaml:"-"`
}

// Rules lists every rule, grouped by the kind of file that it is written in.
func (g *Set) Rules() []Rule {
	return slices.Concat(rulesOf(g.Paths), rulesOf(g.NeedTask), g.Dependencies, rulesOf(g.Tools), rulesOf(g.Workflows),
		g.Commands, rulesOf(g.Checkpoints), rulesOf(g.Sizes), rulesOf(g.Python), rulesOf(g.Languages),
		rulesOf(g.Secrets), rulesOf(g.Patterns))
}

// HasRules reports whether there is anything to enforce.
func (g *Set) HasRules() bool { return len(g.Rules()) > 0 }

// Workflow returns the steps for a dev_type, or nil.
func (g *Set) Workflow(devType string) *StepsRule {
	for i := range g.Workflows {
		if strings.EqualFold(g.Workflows[i].Subject, devType) {
			return &g.Workflows[i]
		}
	}
	return nil
}

func (r Rule) rule() Rule { return r }

func rulesOf[T interface{ rule() Rule }](typed []T) []Rule {
	rules := make([]Rule, len(typed))
	for i, t := range typed {
		rules[i] = t.rule()
	}
	return rules
}

// With returns the rules of both sets. Where both have steps for one type of task, those of g count.
func (g *Set) With(other *Set) *Set {
	sameRun := func(a, b Checkpoint) bool {
		a.At = b.At
		return reflect.DeepEqual(a, b)
	}
	return &Set{
		Files:        text.AppendNew(slices.Clone(g.Files), other.Files...),
		Unaccepted:   text.AppendNew(slices.Clone(g.Unaccepted), other.Unaccepted...),
		Paths:        union(g.Paths, other.Paths, sameID),
		NeedTask:     union(g.NeedTask, other.NeedTask, sameID),
		Dependencies: union(g.Dependencies, other.Dependencies, sameID),
		Tools:        union(g.Tools, other.Tools, equal),
		Workflows:    union(g.Workflows, other.Workflows, sameID),
		Commands:     union(g.Commands, other.Commands, sameID),
		Checkpoints:  union(g.Checkpoints, other.Checkpoints, sameRun),
		Sizes:        union(g.Sizes, other.Sizes, equal),
		Python:       union(g.Python, other.Python, equal),
		Languages:    union(g.Languages, other.Languages, equal),
		Secrets:      union(g.Secrets, other.Secrets, equal),
		Patterns:     union(g.Patterns, other.Patterns, equal),
	}
}

func union[T any](first, second []T, same func(a, b T) bool) []T {
	all := slices.Clone(first)
	for _, rule := range second {
		if !slices.ContainsFunc(first, func(known T) bool { return same(known, rule) }) {
			all = append(all, rule)
		}
	}
	return all
}

func sameID[T interface{ rule() Rule }](a, b T) bool {
	return a.rule().Kind == b.rule().Kind && a.rule().Subject == b.rule().Subject
}

func equal[T any](a, b T) bool { return reflect.DeepEqual(a, b) }
