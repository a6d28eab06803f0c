package text

import (
	"slices"
	"strings"
)

// ShellWords joins words into a POSIX command line. A word without a quote in
// it reads the same in PowerShell.
func ShellWords(words ...string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		if word == "" || strings.Trim(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./") != "" {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// ReplaceInShell replaces each old in a POSIX command line by a text that the shell takes as it is,
// within whatever quotes are open there.
func ReplaceInShell(line, old, text string) string {
	quoted := map[byte]string{
		0: ShellWords(text), '\'': strings.ReplaceAll(text, "'", `'\''`),
		'"': strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(text),
	}
	var out strings.Builder
	var open byte
	for line != "" {
		if rest, found := strings.CutPrefix(line, old); found {
			out.WriteString(quoted[open])
			line = rest
			continue
		}
		length := 1
		switch c := line[0]; {
		case c == '\\' && open != '\'':
			length = min(2, len(line))
		case c == open:
			open = 0
		case open == 0 && (c == '"' || c == '\''):
			open = c
		}
		out.WriteString(line[:length])
		line = line[length:]
	}
	return out.String()
}
