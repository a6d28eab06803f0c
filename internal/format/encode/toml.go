package encode

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// TOML gives Fields as lines of "key = value", and any other value alone.
func TOML(value any) string {
	var out bytes.Buffer
	if fields, ok := value.(spec.Fields); ok {
		WriteTOML(&out, fields)
	} else {
		writeTOMLValue(&out, value)
	}
	return out.String()
}

// WriteTOML is TOML for the fields of a file.
func WriteTOML(out *bytes.Buffer, fields spec.Fields) {
	for _, field := range fields {
		out.WriteString(TOMLKey(field.Key) + " = ")
		writeTOMLValue(out, field.Value)
		out.WriteString("\n")
	}
}

func writeTOMLValue(out *bytes.Buffer, value any) {
	lines, _ := value.(string)
	if !strings.Contains(lines, "\n") {
		out.WriteString(inline(value, tomlSyntax))
		return
	}
	out.WriteString("\"\"\"\n")
	out.WriteString(tomlEscape(lines, true))
	out.WriteString(`"""`)
}

// TOMLKey writes a dotted key, and quotes the names that need it.
func TOMLKey(path ...string) string {
	names := slices.Clone(path)
	for i, name := range names {
		if name == "" || strings.Trim(name, text.LettersAndDigits+"_-") != "" {
			names[i] = TOMLString(name)
		}
	}
	return strings.Join(names, ".")
}

// TOMLString writes text on one line.
func TOMLString(s string) string { return `"` + tomlEscape(s, false) + `"` }

// isSpecial has the printing characters that a string may have to escape.
var isSpecial = [256]bool{'"': true, '\\': true, 0x7f: true}

// tomlEscape escapes text for a basic string of TOML 1.0. Between triple
// quotes, line ends stay, and so does a quote mark that no other follows.
func tomlEscape(s string, multiline bool) string {
	var out strings.Builder
	done := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && !isSpecial[c] {
			continue
		}
		if loneQuote := c == '"' && i+1 < len(s) && s[i+1] != '"'; c == '\t' || multiline && (c == '\n' || loneQuote) {
			continue
		}
		out.WriteString(s[done:i])
		done = i + 1
		if c == '"' || c == '\\' {
			out.WriteString(`\` + s[i:done])
		} else {
			fmt.Fprintf(&out, `\u%04X`, c)
		}
	}
	if done == 0 {
		return s
	}
	out.WriteString(s[done:])
	return out.String()
}
