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
				out.WriteString("\n" + indent + "  - " + yamlElement(element, indent+"    "))
			}
		} else {
			out.WriteString(" " + inline(field.Value, yamlSyntax))
		}
		out.WriteByte('\n')
	}
}

// yamlText leaves text bare if every YAML version reads it back as that text.
func yamlText(s string) string {
	if IsPlainYAML(s) {
		return s
	}
	// Go's escapes are all YAML's too. Some readers end a header at any "---".
	quoted := strings.ReplaceAll(strconv.QuoteToGraphic(s), "---", `--\u002d`)
	// Prettier wants single quotes where they save every escape.
	if marks := strings.Count(s, `"`); marks > 0 && marks == strings.Count(quoted, `\`) {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return quoted
}

// IsPlainYAML reports whether text needs no quotes in any version of YAML.
func IsPlainYAML(s string) bool {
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

// yamlElement writes what follows the dash of a list's element.
func yamlElement(element any, indent string) string {
	fields, _ := AsFields(element)
	if len(fields) == 0 {
		return inline(element, yamlSyntax)
	}
	var out strings.Builder
	writeYAMLBlock(&out, fields, indent)
	return strings.TrimSpace(out.String())
}
