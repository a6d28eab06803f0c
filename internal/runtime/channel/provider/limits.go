package provider

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Sandbox is how much a worker may do. Each platform.toml says how firmly its
// client holds to it.
type Sandbox string

// The sandboxes.
const (
	ReadOnly       Sandbox = "read-only"
	WorkspaceWrite Sandbox = "workspace-write"
	FullAccess     Sandbox = "danger-full-access"
)

// Limits are what a worker is held to.
type Limits struct {
	Sandbox Sandbox `json:"sandbox"`
	// Tools are the agent's, narrowed by the sandbox.
	Tools spec.ToolLimit `json:"tools"`
	// Allow and Deny are the project's rules. A worker has nobody to ask, so
	// Deny also holds the rules that ask.
	Allow []spec.Tool `json:"allow,omitzero"`
	Deny  []spec.Tool `json:"deny,omitzero"`
	// PackRules gives the file of each rule in Deny that comes from a pack.
	PackRules map[string]string `json:"packRules,omitempty"`
}

// grants reports whether the agent has a tool, in whole or in part.
func (l Limits) grants(tool string) bool {
	whole := func(t spec.Tool) bool { return t.Scope == "" && t.Covers(tool) }
	part := func(t spec.Tool) bool { return t.Covers(tool) }
	return !slices.ContainsFunc(l.Tools.Deny, whole) && (!l.Tools.Listed || slices.ContainsFunc(l.Tools.Allow, part))
}

// mayUse decides on a tool such as WebFetch, which needs full access or an allow
// of the whole tool. The request names no target, so a deny of any scope refuses it.
func (o *Options) mayUse(tool string) bool {
	whole := func(rule spec.Tool) bool { return rule.Scope == "" && rule.Covers(tool) }
	denied := slices.ContainsFunc(o.Deny, func(rule spec.Tool) bool { return rule.Covers(tool) })
	return o.Tools.Allows(tool) && !denied && (o.Sandbox == FullAccess || slices.ContainsFunc(o.Allow, whole))
}

func (o *Options) mayRead(paths []string) bool {
	return o.Has(Read) && !o.deniesReading(paths) && (o.Sandbox == FullAccess || o.allInside(o.Root, paths))
}

func (o *Options) mayEdit(paths []string) bool {
	inSandbox := o.Sandbox == FullAccess || o.Sandbox == WorkspaceWrite && o.allInside(o.Dir, paths)
	return inSandbox && o.Has(Edit) && !o.deniesChanging(paths)
}

// allInside reports whether there are paths, and all lie in the folder and
// outside any .git.
func (o *Options) allInside(folder string, paths []string) bool {
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool {
		return !fsx.WithinOutsideGit(folder, shell.Real(shell.Join(o.Dir, path)))
	})
}

// mayRun decides on a command line, each of whose commands must pass.
func (o *Options) mayRun(line string) bool {
	commands, err := shell.Parse(line, o.Dir)
	if err != nil || len(commands) == 0 {
		return o.Sandbox == FullAccess && o.Has(Shell) && len(o.Deny) == 0
	}
	if o.denies(policy.Call{Tools: []string{"Bash"}, Line: line, Commands: commands}) {
		return false
	}
	return !slices.ContainsFunc(commands, func(command shell.Command) bool { return !o.mayRunOne(command) })
}

func (o *Options) mayRunOne(command shell.Command) bool {
	switch {
	case o.deniesReading(pathsOf(command.Paths)) || o.deniesChanging(pathsOf(command.Changes())):
		return false
	case o.reads(command):
		return true
	case o.Sandbox == ReadOnly || !o.grants("Bash") || o.Tools.Listed && !policy.GrantsCommand(o.Tools.Allow, command):
		return false
	case o.Sandbox == FullAccess:
		return true
	}
	// Neither a variable nor a redirect is part of what a rule allows.
	changes := command.Changes()
	return policy.GrantsCommand(o.Allow, command) && len(command.Env) == 0 &&
		(len(changes) == 0 || known(changes) && o.allInside(o.Dir, pathsOf(changes)))
}

// reads reports whether a command only reads, and only in the project.
func (o *Options) reads(command shell.Command) bool {
	pathsKnown := known(command.Paths) && command.Dir != ""
	return command.ReadOnly() && pathsKnown && o.mayRead(append(pathsOf(command.Paths), command.Dir))
}

func scoped(tools []spec.Tool) []spec.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool spec.Tool) bool { return tool.Scope == "" })
}

func known(accesses []shell.Access) bool {
	return !slices.ContainsFunc(accesses, func(access shell.Access) bool { return access.Unknown })
}

func pathsOf(accesses []shell.Access) []string {
	paths := make([]string, len(accesses))
	for i, access := range accesses {
		paths[i] = access.Path
	}
	return paths
}

// denies reports whether the project's rules, or the scoped entries of the agent's
// disallowedTools, forbid a call.
func (o *Options) denies(call policy.Call) bool {
	call.Folders = policy.FoldersOf(o.Root)
	return call.DeniedBy(slices.Concat(o.Deny, scoped(o.Tools.Deny))) != nil
}

func (o *Options) deniesReading(paths []string) bool {
	return len(paths) > 0 && o.denies(policy.Call{Tools: []string{"Read"}, Reads: o.absolute(paths)})
}

func (o *Options) deniesChanging(paths []string) bool {
	// Clients do not tell writing a file from editing it.
	return len(paths) > 0 && o.denies(policy.Call{Tools: []string{"Edit", "Write"}, Changes: o.absolute(paths)})
}

func (o *Options) absolute(paths []string) []string {
	joined := make([]string, len(paths))
	for i, path := range paths {
		joined[i] = shell.Join(o.Dir, path)
	}
	return joined
}

// mayUseUnnamed decides on a request that does not say which tool it is for,
// and so could be for any that a rule names.
func (o *Options) mayUseUnnamed() bool {
	couldBe := func(rule spec.Tool) bool { return !slices.Contains([]Power{Read, Edit, Shell}, PowerOf(rule)) }
	return o.Sandbox == FullAccess && !o.Tools.Limited() && !slices.ContainsFunc(o.Deny, couldBe)
}

// inScope reports whether an entry of the agent's tools covers a call on a
// file, an address or a skill.
func (o *Options) inScope(tool, target string) bool {
	if (spec.Tool{Name: tool}).PathTool() != "" {
		target = shell.Join(o.Dir, target)
	}
	folders := policy.FoldersOf(o.Root)
	grants := func(entry spec.Tool) bool { return entry.Covers(tool) && folders.Grants(entry, target) }
	return slices.ContainsFunc(o.Tools.Allow, grants)
}
