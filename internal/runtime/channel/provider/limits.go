package provider

import (
	"os"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Sandbox is how much a worker may do. Each platform words its guarantee.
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
	// Allow and Deny are the project's rules. With nobody to ask, a rule that
	// asks is among the denies.
	Allow []spec.Tool `json:"allow,omitzero"`
	Deny  []spec.Tool `json:"deny,omitzero"`
}

// grants reports whether the agent has a tool, in whole or in part.
func (l Limits) grants(tool string) bool {
	whole := func(t spec.Tool) bool { return t.Scope == "" && t.Covers(tool) }
	part := func(t spec.Tool) bool { return t.Covers(tool) }
	return !slices.ContainsFunc(l.Tools.Deny, whole) && (!l.Tools.Listed || slices.ContainsFunc(l.Tools.Allow, part))
}

// mayUse decides on a tool that no sandbox grants by itself.
func (o *Options) mayUse(tool string) bool {
	whole := func(rule spec.Tool) bool { return rule.Scope == "" && rule.Covers(tool) }
	denied := slices.ContainsFunc(o.Deny, func(rule spec.Tool) bool { return rule.Covers(tool) })
	return o.Tools.Allows(tool) && !denied && (o.Sandbox == FullAccess || slices.ContainsFunc(o.Allow, whole))
}

func (o *Options) mayRead(paths []string) bool {
	return o.Has(Read) && !o.deniesPath("Read", paths) && (o.Sandbox == FullAccess || o.allInside(o.Root, paths))
}

func (o *Options) mayEdit(paths []string) bool {
	return o.Has(Edit) && !o.deniesPath("Edit", paths) && (o.Sandbox == FullAccess || o.Sandbox == WorkspaceWrite && o.allInside(o.Dir, paths))
}

// allInside reports whether there are paths, and all lie in the folder and
// outside git's.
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
	return !slices.ContainsFunc(commands, func(command shell.Command) bool { return !o.mayRunOne(command) })
}

func (o *Options) mayRunOne(command shell.Command) bool {
	switch {
	case o.deniesPath("Read", pathsOf(command.Paths)) || o.deniesPath("Edit", pathsOf(command.Changes())):
		return false
	case forbids(o.Deny, command) || forbids(scoped(o.Tools.Deny), command):
		return false
	case o.reads(command):
		return true
	case o.Sandbox == ReadOnly || !o.grants("Bash") || o.Tools.Listed && !names(o.Tools.Allow, command):
		return false
	case o.Sandbox == FullAccess:
		return true
	}
	// Neither a variable nor a redirect is part of what a rule allows.
	changes := command.Changes()
	return names(o.Allow, command) && len(command.Env) == 0 &&
		(len(changes) == 0 || known(changes) && o.allInside(o.Dir, pathsOf(changes)))
}

// reads reports whether a command only reads, and only in the project.
func (o *Options) reads(command shell.Command) bool {
	return command.ReadOnly() && known(command.Paths) && command.Dir != "" && o.mayRead(append(pathsOf(command.Paths), command.Dir))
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

// names reports whether one of the rules is about the command as typed.
func names(rules []spec.Tool, command shell.Command) bool {
	return anyMatches(rules, append([]string{firstWord(command)}, command.Args()...))
}

// forbids is wider than names, as a deny must be: /bin/rm is rm.
func forbids(rules []spec.Tool, command shell.Command) bool {
	return names(rules, command) || anyMatches(rules, append([]string{command.Name()}, command.Args()...))
}

func firstWord(command shell.Command) string {
	if len(command.Words) == 0 {
		return ""
	}
	return command.Words[0].Text
}

func anyMatches(rules []spec.Tool, words []string) bool {
	return slices.ContainsFunc(rules, func(rule spec.Tool) bool { return rule.Covers("Bash") && rule.MatchesCommand(words) })
}

// deniesPath reports whether a rule keeps a tool from one of the paths.
func (o *Options) deniesPath(tool string, paths []string) bool {
	home, _ := os.UserHomeDir() // without one no path is in it
	for _, denied := range slices.Concat(o.Deny, scoped(o.Tools.Deny)) {
		// Clients do not tell writing a file from editing it.
		if !denied.Covers(tool) && (tool != "Edit" || denied.Name != "Write") {
			continue
		}
		rule := spec.Permission{Effect: spec.Deny, Tool: denied}
		for _, path := range paths {
			path = shell.Join(o.Dir, path)
			if rule.MatchesPath(path, o.Root, home) || rule.MatchesPath(shell.Real(path), o.Root, home) {
				return true
			}
		}
	}
	return false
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
	home, _ := os.UserHomeDir() // without one no path is in it
	return slices.ContainsFunc(o.Tools.Allow, func(entry spec.Tool) bool {
		switch power := PowerOf(entry); {
		case !entry.Covers(tool):
			return false
		case entry.Scope == "":
			return true
		case power == Read || power == Edit:
			return entry.MatchesPath(shell.Real(shell.Join(o.Dir, target)), o.Root, shell.Real(home))
		case power == Web:
			return entry.MatchesURL(target)
		}
		return entry.MatchesName(target)
	})
}
