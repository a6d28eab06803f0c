package text

import (
	"bytes"
	"slices"
	"strings"
)

// WithLines returns a file such as .gitignore with the wanted lines that it lacks
// added at its end.
func WithLines(content string, wanted ...string) string {
	have := strings.FieldsFunc(strings.TrimPrefix(content, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
	eol := LineEnd([]byte(content))
	for _, line := range wanted {
		same := func(other string) bool { return strings.Trim(other, "/ ") == strings.Trim(line, "/") }
		if slices.ContainsFunc(have, same) {
			continue
		}
		if content != "" && !strings.HasSuffix(content, "\n") {
			content += eol
		}
		content += line + eol
	}
	return content
}

// TrimBlankLines drops the blank lines at both ends, and the last line's end.
func TrimBlankLines(content []byte) []byte {
	const blank = " \t\r\n"
	first := len(content) - len(bytes.TrimLeft(content, blank))
	return bytes.TrimRight(content[bytes.LastIndexByte(content[:first], '\n')+1:], blank)
}
