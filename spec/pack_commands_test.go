package spec

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"pgregory.net/rapid"
)

func TestCommandsInPrompts(t *testing.T) {
	for _, c := range []struct {
		prompt, off string
		commands    []string
	}{
		{"a !`one` b\n\n!`two\nlines`", "a [off] b\n\n[off]", []string{"one", "two\nlines"}},
		{"```!\none `x`\n```\n```sh\ntwo\n```", "[off]\n```sh\ntwo\n```", []string{"one `x`"}},
		{"Now:!`one` !$ARGUMENTS`two` !`open", "Now:[off] [off] [off]", []string{"one", "two", "open"}},
		{"Use `println!` or `dbg!`, and `a !`b`.", "Use ` println! ` or ` dbg! `, and `a [off].", []string{"b"}},
		{"Done! `a` ![b](c)", "Done! `a` ![b](c)", nil},
	} {
		var commands []string
		off := filterCommands(c.prompt, "[off]", func(command string, _ int) bool {
			commands = append(commands, command)
			return false
		})
		if off != c.off || !slices.Equal(commands, c.commands) {
			t.Errorf("%q gives %q and %q", c.prompt, off, commands)
		}
	}
}

func TestNoCommandSurvivesUnaccepted(t *testing.T) {
	runs := regexp.MustCompile("!`|```!")
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SampledFrom([]string{"!", "`", "```", " ", "\n", "a", "$1"})).Draw(t, "parts")
		off := filterCommands(strings.Join(parts, ""), "[off]", func(string, int) bool { return false })
		if runs.MatchString(strings.ReplaceAll(off, "$1", "")) {
			t.Fatalf("%q still runs a command", off)
		}
	})
}
