// Package runtimeconfig holds the parts of config.yaml that only tasks, journals
// and channels read.
package runtimeconfig

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// Tasks holds the top-level settings of tasks, journals and context.
type Tasks struct {
	// AutoCommit commits what archiving a task or writing the journal changed.
	AutoCommit      bool           `yaml:"session_auto_commit"`
	CommitMessage   string         `yaml:"session_commit_message"`
	MaxJournalLines int            `yaml:"max_journal_lines"`
	Hooks           LifecycleHooks `yaml:"hooks"`
	// Packages makes the project a monorepo.
	Packages       map[string]Package `yaml:"packages"`
	DefaultPackage string             `yaml:"default_package"`
	Session        SessionConfig      `yaml:"session"`

	ContextInjection ContextLimits   `yaml:"context_injection"`
	PromptInjection  PromptInjection `yaml:"prompt_injection"`
}

// ContextLimits bound what a sub-agent is given, in bytes; 0 is no limit.
type ContextLimits struct {
	MaxFileBytes     int `yaml:"max_file_bytes"`
	MaxArtifactBytes int `yaml:"max_artifact_bytes"`
	MaxTotalBytes    int `yaml:"max_total_bytes"`
}

// PromptInjection governs the reminder that comes with each prompt.
type PromptInjection struct {
	// SkipKeyword in a prompt leaves the reminder out; "" turns that off.
	SkipKeyword string `yaml:"skip_keyword"`
}

// LifecycleHooks are the commands that run after a task changes.
type LifecycleHooks struct {
	AfterCreate    []ShellLine `yaml:"after_create"`
	AfterStart     []ShellLine `yaml:"after_start"`
	AfterFinish    []ShellLine `yaml:"after_finish"`
	AfterArchive   []ShellLine `yaml:"after_archive"`
	TimeoutSeconds int         `yaml:"timeout"`
}

// A ShellLine is a command for the system's shell.
type ShellLine string

// UnmarshalYAML also accepts an unquoted command that holds ": ", which YAML
// takes for a map of one key.
func (l *ShellLine) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode && len(node.Content) == 2 && node.Content[1].Kind == yaml.ScalarNode {
		*l = ShellLine(node.Content[0].Value + ": " + node.Content[1].Value)
		return nil
	}
	return node.Decode((*string)(l))
}

// A Package is one part of a monorepo.
type Package struct {
	Path string `yaml:"path"`
	Type string `yaml:"type"`
	// Git says that the package is a repository of its own.
	Git bool `yaml:"git"`
}

// IsSubmodule reports whether the package is a git submodule.
func (p Package) IsSubmodule() bool { return p.Type == "submodule" }

// SessionConfig narrows what a conversation is offered.
type SessionConfig struct {
	// SpecScope lists the packages whose specs are offered; empty means all.
	SpecScope []string `yaml:"spec_scope"`
}

// ActiveTaskScope stands for the current task's package in a spec scope.
const ActiveTaskScope = "active_task"

// PackageNames lists the packages, sorted.
func (c Tasks) PackageNames() []string { return slices.Sorted(maps.Keys(c.Packages)) }

// PackageCalled returns a package's name in the config's spelling, or says that
// there is none. No name is no package.
func (c Tasks) PackageCalled(name string) (string, error) {
	if _, exact := c.Packages[name]; exact || name == "" {
		return name, nil
	}
	names := c.PackageNames()
	if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
		return names[i], nil
	}
	return name, fmt.Errorf("unknown package %q; %s lists: %s", name, trellisdir.Config, cmp.Or(strings.Join(names, ", "), "none"))
}

// ResolvePackages spells the settings that name a package as packages does.
func (c *Tasks) ResolvePackages(doc *schemas.Document) (problems schemas.Diagnostics) {
	resolve := func(name *string, path ...string) {
		var err error
		if *name, err = c.PackageCalled(*name); err != nil && len(c.Packages) > 0 {
			problems.Add(schemas.Warnf(doc.At(path...), "unknown package %q", *name).Suggesting(*name, c.PackageNames()))
		}
	}
	resolve(&c.DefaultPackage, "default_package")
	for i, name := range c.Session.SpecScope {
		if strings.EqualFold(name, ActiveTaskScope) {
			c.Session.SpecScope[i] = ActiveTaskScope
		} else if name != "all" {
			resolve(&c.Session.SpecScope[i], "session", "spec_scope", strconv.Itoa(i))
		}
	}
	return problems
}

// DefaultTasks returns the settings of a config that has none.
func DefaultTasks() Tasks {
	return Tasks{
		AutoCommit:      true,
		CommitMessage:   "chore: record journal",
		MaxJournalLines: 2000,
		Hooks:           LifecycleHooks{TimeoutSeconds: 30},

		ContextInjection: ContextLimits{MaxFileBytes: 32 << 10, MaxArtifactBytes: 64 << 10, MaxTotalBytes: 128 << 10},
		PromptInjection:  PromptInjection{SkipKeyword: "no-trellis"},
	}
}
