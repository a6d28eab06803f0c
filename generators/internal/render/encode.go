package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// These encoders are the template functions. The YAML and TOML libraries fold
// long lines and flatten multi-line text, which clients' line-based readers
// and human reviewers both stumble on, so the layout is chosen here.

// asFields and asList view the collections that sources and platform data give.
func asFields(value any) (spec.Fields, bool) {
	switch value := value.(type) {
	case spec.Fields:
		return value, true
	case map[string]any:
		fields := make(spec.Fields, 0, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			fields = append(fields, spec.Field{Key: key, Value: value[key]})
		}
		return fields, true
	}
	return nil, false
}

func asList(value any) ([]any, bool) {
	if words, ok := value.([]string); ok {
		list := make([]any, len(words))
		for i, word := range words {
			list[i] = word
		}
		return list, true
	}
	list, ok := value.([]any)
	return list, ok
}

// encodeYAML gives Fields as lines of a block, and any other value on one line.
func encodeYAML(value any) string {
	if fields, ok := value.(spec.Fields); ok {
		var out strings.Builder
		out.Grow(256)
		writeYAMLBlock(&out, fields, "")
		return out.String()
	}
	return inline(value, yamlSyntax)
}

func writeYAMLBlock(out *strings.Builder, fields spec.Fields, indent string) {
	for _, field := range fields {
		out.WriteString(indent)
		out.WriteString(yamlText(field.Key))
		out.WriteByte(':')
		if word, ok := field.Value.(string); ok {
			out.WriteByte(' ')
			out.WriteString(yamlText(word))
		} else if nested, _ := asFields(field.Value); len(nested) > 0 {
			out.WriteByte('\n')
			writeYAMLBlock(out, nested, indent+"  ")
			continue
		} else if list, _ := asList(field.Value); len(list) > 0 {
			for _, element := range list {
				out.WriteString("\n" + indent + "  - " + inline(element, yamlSyntax))
			}
		} else {
			out.WriteString(" " + inline(field.Value, yamlSyntax))
		}
		out.WriteByte('\n')
	}
}

// yamlText leaves text bare if every YAML version reads it back as that text.
func yamlText(s string) string {
	if isPlainYAML(s) {
		return s
	}
	// Go's escapes are all YAML's too. Some readers end a header at any "---".
	return strings.ReplaceAll(strconv.QuoteToGraphic(s), "---", `--\u002d`)
}

func isPlainYAML(s string) bool {
	for i, r := range s {
		switch {
		case r >= 'a' && r <= 'z', r >= 'A' && r <= 'Z', r > unicode.MaxASCII && unicode.IsLetter(r):
		case i == 0:
			return false
		case r >= '0' && r <= '9', strings.ContainsRune(" ,.-_/()'*;", r):
		default:
			return false
		}
	}
	reserved := []string{"", "y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	isReserved := len(s) <= 5 && slices.Contains(reserved, strings.ToLower(s))
	return !isReserved && !strings.HasSuffix(s, " ") && !strings.Contains(s, "---")
}

// A syntax is how a format writes values on one line.
type syntax struct {
	text   func(string) string
	equals string
	null   string
}

var (
	yamlSyntax = syntax{equals: ": ", null: "null", text: func(s string) string {
		if strings.Contains(s, ",") && isPlainYAML(s) { // it would split a flow list
			return `"` + s + `"`
		}
		return yamlText(s)
	}}
	tomlSyntax = syntax{equals: " = ", null: `""`, text: func(s string) string { return `"` + tomlEscape(s, false) + `"` }}
)

func inline(value any, s syntax) string {
	var parts []string
	if fields, ok := asFields(value); ok {
		for _, field := range fields {
			parts = append(parts, s.text(field.Key)+s.equals+inline(field.Value, s))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if list, ok := asList(value); ok {
		for _, element := range list {
			parts = append(parts, inline(element, s))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	switch value := value.(type) {
	case nil:
		return s.null
	case bool, int, int64, float64, json.Number:
		return fmt.Sprint(value)
	case string:
		return s.text(value)
	}
	return s.text(fmt.Sprint(value))
}

// encodeTOML gives Fields as lines of "key = value", and any other value alone.
func encodeTOML(value any) string {
	switch value := value.(type) {
	case spec.Fields:
		var lines []string
		for _, field := range value {
			key := field.Key
			if key == "" || strings.Trim(strings.ToLower(key), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
				key = tomlSyntax.text(key)
			}
			if nested, ok := field.Value.(spec.Fields); ok {
				lines = append(lines, key, " = ", inline(nested, tomlSyntax), "\n")
			} else {
				lines = append(lines, key, " = ", encodeTOML(field.Value), "\n")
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

// encodeJSON gives Fields as an object with a line for each, and any other
// value on one line.
func encodeJSON(value any) (string, error) {
	var out bytes.Buffer
	err := writeJSON(&out, value, "\n  ")
	return out.String(), err
}

func writeJSON(out *bytes.Buffer, value any, indent string) error {
	if list, ok := asList(value); ok {
		out.WriteByte('[')
		for i, element := range list {
			if i > 0 {
				out.WriteString(", ")
			}
			if err := writeJSON(out, element, indent); err != nil {
				return err
			}
		}
		return out.WriteByte(']')
	}
	fields, ok := value.(spec.Fields)
	if !ok {
		encoded, err := text.MarshalJSON(value, "")
		out.Write(encoded)
		return err
	}
	out.WriteByte('{')
	for i, field := range fields {
		if i > 0 {
			out.WriteByte(',')
		}
		out.WriteString(indent)
		out.WriteString(text.JSON(field.Key) + ": ")
		if err := writeJSON(out, field.Value, indent+"  "); err != nil {
			return err
		}
	}
	out.WriteString(strings.TrimSuffix(indent, "  ") + "}")
	return nil
}

// encodeBare writes a value with no quoting, for a header that is not YAML.
// Only a line end could make more of it than text.
func encodeBare(value any) string {
	words := []string{fmt.Sprint(value)}
	if list, ok := asList(value); ok {
		words = words[:0]
		for _, element := range list {
			words = append(words, fmt.Sprint(element))
		}
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.In(r, unicode.Zl, unicode.Zp) {
			return ' '
		}
		return r
	}, strings.Join(words, ","))
}
