package policy

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Call is one use of a tool, as rules see it.
type Call struct {
	Folders
	// Tools are the canonical names of the tool. One tool of a client can have
	// several, such as Edit and Write.
	Tools []string
	// Line is a shell tool's command line, and Commands are what it runs.
	Line     string
	Commands []shell.Command
	// Reads and Changes are absolute paths, apart from those of Commands.
	Reads, Changes []string
	// Searches are those of a search tool, apart from those of Commands.
	Searches []shell.Search
	// Targets are the addresses, agents or skills that the call names.
	Targets []string

	spellings []match.Spellings // filled when a rule first needs them
}

// FallsUnder reports whether any part of the call matches a rule that restricts:
// a deny, an ask, or an entry of an agent's disallowedTools.
func (c *Call) FallsUnder(rule spec.Tool) bool {
	usesTool := slices.ContainsFunc(c.Tools, rule.Covers)
	switch {
	case rule.Scope == "" && rule.Name == "Edit":
		return len(c.Changes) > 0 || slices.ContainsFunc(c.Tools, writesFiles)
	case rule.Scope == "":
		return usesTool
	case rule.PathTool() != "":
		return c.restrictsPath(rule, c.paths(rule.PathTool() == "Edit"))
	case rule.Covers("Bash"):
		return c.runs(match.Command(rule.Command()))
	case !usesTool:
		return false
	}
	return slices.ContainsFunc(c.Targets, func(target string) bool { return matchesTarget(rule, target) })
}

// NamesPath reports whether the call gives a path that a rule restricts, without
// following links. That is all that a client's own rule can see.
func (c *Call) NamesPath(rule spec.Tool) bool {
	return c.matchesAny(restrictedPaths(rule), c.paths(rule.PathTool() == "Edit"))
}

func writesFiles(tool string) bool { return spec.Tool{Name: tool}.PathTool() == "Edit" }

func (c *Call) runs(pattern match.Command) bool {
	// A rule such as "curl * | sh" is about the whole line.
	if c.Line != "" && pattern.MatchesAsWritten(text.OneLine(c.Line)) {
		return true
	}
	if c.spellings == nil {
		for _, command := range WithGitAliases(c.Commands) {
			c.spellings = append(c.spellings, match.SpellingsOf(command))
		}
	}
	return slices.ContainsFunc(c.spellings, pattern.MatchesAnySpelling)
}

// paths lists the files that the call changes, or else those that it reads.
func (c *Call) paths(changed bool) []string {
	paths := slices.Clone(c.Reads)
	if changed {
		paths = slices.Clone(c.Changes)
	}
	for _, command := range c.Commands {
		for _, access := range command.Paths {
			if access.Op == shell.Read && !access.Tree && fsx.IsFolder(access.Path) {
				continue // `wc *` names folders too, and reads nothing from them
			}
			// A file that is moved can be read under its new name.
			if (access.Op != shell.Read) == changed || access.Op == shell.Move {
				paths = append(paths, access.Path)
			}
		}
	}
	return paths
}

// GrantsCommand reports whether one of the entries, each an allow or one of an
// agent's tools, lets a command run. Other spellings of it do not count.
func GrantsCommand(entries []spec.Tool, command shell.Command) bool {
	return slices.ContainsFunc(entries, func(entry spec.Tool) bool {
		if !entry.Covers("Bash") {
			return false
		}
		return entry.Scope == "" || len(command.Words) > 0 && match.Command(entry.Command()).MatchesAsWritten(command.String())
	})
}

// Grants reports whether the scope of an allow, or of one of an agent's tools,
// takes in a target: an absolute path, an address, an agent or a skill.
func (f Folders) Grants(entry spec.Tool, target string) bool {
	switch {
	case entry.Scope == "":
		return true
	case entry.PathTool() != "":
		return f.resolved().matches(newPathRule(entry.Path()), shell.Real(target))
	}
	return matchesTarget(entry, target)
}

func matchesTarget(rule spec.Tool, target string) bool {
	if rule.Name == "WebFetch" || rule.Name == "WebSearch" {
		return match.Host(rule.Domain(), target)
	}
	return match.Name(rule.Command().Text, target)
}
