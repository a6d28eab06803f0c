package encode

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// TOML gives Fields as lines of "key = value", and any other value alone.
func TOML(value any) string {
	switch value := value.(type) {
	case spec.Fields:
		var lines []string
		for _, field := range value {
			key := TOMLKey(field.Key)
			if nested, ok := field.Value.(spec.Fields); ok {
				lines = append(lines, key, " = ", inline(nested, tomlSyntax), "\n")
			} else {
				lines = append(lines, key, " = ", TOML(field.Value), "\n")
			}
		}
		return strings.Join(lines, "")
	case string:
		if strings.Contains(value, "\n") {
			return "\"\"\"\n" + tomlEscape(value, true) + `"""`
		}
	}
	return inline(value, tomlSyntax)
}

// TOMLKey writes a dotted key, and quotes the names that need it.
func TOMLKey(path ...string) string {
	names := slices.Clone(path)
	for i, name := range names {
		if name == "" || strings.Trim(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != "" {
			names[i] = TOMLString(name)
		}
	}
	return strings.Join(names, ".")
}

// TOMLString writes text on one line.
func TOMLString(s string) string { return `"` + tomlEscape(s, false) + `"` }

// tomlEscape escapes text for a basic string of TOML 1.0. Between triple
// quotes, line ends stay, and so does a quote mark that no other follows.
func tomlEscape(s string, multiline bool) string {
	var out strings.Builder
	done := 0
	for i := range len(s) {
		c := s[i]
		plain := c >= ' ' && c != '"' && c != '\\' && c != 0x7f || c == '\t'
		loneQuote := c == '"' && i+1 < len(s) && s[i+1] != '"'
		if plain || multiline && (c == '\n' || loneQuote) {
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
