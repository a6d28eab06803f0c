package encode

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/spec"
)

// YAML gives Fields as lines of a block, and any other value on one line.
func YAML(value any) string {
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
		} else if nested, _ := AsFields(field.Value); len(nested) > 0 {
			out.WriteByte('\n')
			writeYAMLBlock(out, nested, indent+"  ")
			continue
		} else if list, _ := AsList(field.Value); len(list) > 0 {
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
