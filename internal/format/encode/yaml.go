package encode

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// YAML gives Fields as lines of a block, and any other value on one line.
func YAML(value any) string {
	if fields, ok := value.(spec.Fields); ok {
		return string(AppendYAML(make([]byte, 0, 256), fields...))
	}
	return inline(value, yamlSyntax)
}

// AppendYAML adds the lines of a block to out.
func AppendYAML(out []byte, fields ...spec.Field) []byte { return appendBlock(out, fields, "") }

func appendBlock(out []byte, fields spec.Fields, indent string) []byte {
	for _, field := range fields {
		out = append(append(append(out, indent...), yamlText(field.Key)...), ':')
		if word, ok := field.Value.(string); ok {
			out = append(append(out, ' '), yamlText(word)...)
		} else if nested, _ := AsFields(field.Value); len(nested) > 0 {
			out = appendBlock(append(out, '\n'), nested, indent+"  ")
			continue
		} else if list, _ := AsList(field.Value); len(list) > 0 {
			for _, element := range list {
				out = append(append(append(out, '\n'), indent...), "  - "...)
				out = append(out, yamlElement(element, indent)...)
			}
		} else {
			out = append(append(out, ' '), inline(field.Value, yamlSyntax)...)
		}
		out = append(out, '\n')
	}
	return out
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
	if first, _ := utf8.DecodeRuneInString(s); !unicode.IsLetter(first) {
		return false
	}
	for _, r := range s {
		if !plainSigns.Has(r) && (r <= unicode.MaxASCII || !unicode.IsLetter(r)) {
			return false
		}
	}
	isReserved := len(s) <= 5 && slices.ContainsFunc(reserved, func(word string) bool {
		return len(word) == len(s) && strings.EqualFold(word, s)
	})
	return !isReserved && !strings.HasSuffix(s, " ") && !strings.Contains(s, "---")
}

var plainSigns = text.NewSigns(text.LettersAndDigits + " ,.-_/()'*;")

var reserved = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}

// yamlElement writes what follows the dash of a list's element.
func yamlElement(element any, indent string) string {
	fields, _ := AsFields(element)
	if len(fields) == 0 {
		return inline(element, yamlSyntax)
	}
	return strings.TrimSpace(string(appendBlock(nil, fields, indent+"    ")))
}
