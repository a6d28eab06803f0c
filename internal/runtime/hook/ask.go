package hook

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"mvdan.cc/sh/v3/syntax"
)

// A client's own ask rule sees a call only in its plainest form. The hook leaves
// that form to the client, and catches the others.

// clientAsks reports whether the client's own rule is sure to match the call.
func (c *judgedCall) clientAsks(rule spec.Permission, own *platforms.Permissions) bool {
	switch {
	case permission.Spell(own, rule).Texts == nil:
		return false
	case rule.Name == "Bash":
		commands := plainCommands(c.Line)
		return (len(commands) == 1 || own.SplitsLines) && slices.ContainsFunc(commands, match.Command(rule.Command()).MatchesText)
	case c.tool.Name == "Bash" || rule.Name == "Read" && c.tool.Name != "Read":
		return false
	}
	return c.NamesPath(rule.Tool)
}

// plainCommands returns the commands of a line as typed, if the line has only
// literal words and the operators between commands.
func plainCommands(line string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	var commands []string
	for node := range syntax.Preorder(file) {
		switch node := node.(type) {
		case *syntax.File, *syntax.BinaryCmd, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Stmt:
			if node.Negated || node.Background {
				return nil
			}
		case *syntax.Word:
			if strings.ContainsAny(node.Lit(), `*?[{~\`) {
				return nil
			}
		case *syntax.CallExpr:
			commands = append(commands, line[node.Pos().Offset():node.End().Offset()])
		default:
			return nil
		}
	}
	return commands
}

// plainForm tells the model how to make a call that the client's rule matches.
func plainForm(rule spec.Permission) string {
	if rule.Name == "Bash" {
		return "Run that command alone and in plain words, with no variable, wildcard, redirect or wrapper, " +
			"and start it as the rule does"
	}
	return "Use the " + strings.ToLower(rule.Name) + " tool on the file's own path"
}
