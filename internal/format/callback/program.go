package callback

import (
	"strings"

	"mvdan.cc/sh/v3/shell"
)

// ProgramWords splits runtime.command for a client that starts it without a
// shell. A command that needs one, for a variable or a ~, is left to sh.
func ProgramWords(command string) []string {
	words := strings.Fields(command) // keeps the backslashes of a Windows path
	needsShell := strings.ContainsAny(command, "$`") || strings.Contains(" "+command, " ~") ||
		len(words) > 0 && strings.Contains(words[0], "=")
	if !needsShell && strings.ContainsAny(strings.ReplaceAll(command, `\ `, `'`), `'"`) {
		var err error
		words, err = shell.Fields(command, func(string) string { return "" })
		needsShell = err != nil
	}
	if needsShell || len(words) == 0 {
		return []string{"sh", "-c", command + ` "$@"`, "sh"}
	}
	return words
}

// IsRelative reports whether runtime.command names its program by a path from the project root.
func IsRelative(command string) bool {
	name := ProgramWords(command)[0]
	return strings.Index(name, "/") > 0 && !strings.Contains(name, ":")
}
