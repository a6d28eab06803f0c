package callback

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// maxLabelBytes is how much of a command its name shows.
const maxLabelBytes = 40

// NameOf returns a word for a command that needs no quotes in any shell: a label
// for people, and a digest. A client that has had an entry reviewed therefore
// asks again when the command changes.
func NameOf(command string) string {
	label := strings.Join(strings.FieldsFunc(command, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	}), "-")
	label = strings.TrimSuffix(label[:min(len(label), maxLabelBytes)], "-")
	return strings.TrimPrefix(fmt.Sprintf("%s-%.16x", label, sha256.Sum256([]byte(command))), "-")
}

// Resolve returns the command that has a name, among the hooks on an event.
func Resolve(name string, event spec.Event, hooks []spec.Hook) (command string, found bool) {
	for _, h := range hooks {
		if h.Event == event && NameOf(h.Command) == name {
			return h.Command, true
		}
	}
	return "", false
}

// SurvivesQuoting reports whether a command that text.ShellWords has quoted
// reaches a program unchanged from each of the shells.
func SurvivesQuoting(command string, shells ...platforms.Shell) bool {
	// PowerShell ends a string at a typographic quote too.
	const singleQuotes = "'‘’‚‛"
	return !slices.ContainsFunc(shells, func(shell platforms.Shell) bool {
		switch shell {
		case platforms.Fish: // it reads \\ and \' inside single quotes
			return strings.Contains(command, `\\`) || strings.Contains(command+"'", `\'`)
		case platforms.PowerShell7:
			return strings.ContainsAny(command, singleQuotes)
		case platforms.PowerShell5: // it puts an argument in double quotes, and escapes nothing
			return strings.ContainsAny(command, singleQuotes+`"`) || strings.HasSuffix(command, `\`)
		case platforms.Cmd: // it has no single quotes
			return text.ShellWords(command) != command
		}
		return false
	})
}

// WithoutShellTail drops the `; exit …` that ends some entries. To cmd a
// semicolon means nothing, so it passes those words on as arguments.
func WithoutShellTail(args []string) []string {
	for i := range args[:max(len(args)-1, 0)] {
		if args[i] == ";" && args[i+1] == "exit" {
			return args[:i]
		}
	}
	return args
}
