// Package encode writes values as YAML, TOML and JSON, so that text stays text.
// The YAML and TOML libraries fold long lines and flatten multi-line text, which
// breaks clients that read headers line by line, so the layout is chosen here.
package encode

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/spec"
)

// AsFields returns a map as ordered fields. A Go map's keys are sorted.
func AsFields(value any) (spec.Fields, bool) {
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

// AsList returns a list of text or of any values as a []any.
func AsList(value any) ([]any, bool) {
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

// AsWords returns a list as text. An element of another type is empty.
func AsWords(value any) []string {
	words, _ := value.([]string)
	list, _ := value.([]any)
	for _, element := range list {
		word, _ := element.(string)
		words = append(words, word)
	}
	return words
}

// A syntax is how a format writes values on one line.
type syntax struct {
	text   func(string) string
	equals string
	null   string
}

var (
	yamlSyntax = syntax{equals: ": ", null: "null", text: func(s string) string {
		if strings.Contains(s, ",") && IsPlainYAML(s) { // it would split a flow list
			return `"` + s + `"`
		}
		return yamlText(s)
	}}
	tomlSyntax = syntax{equals: " = ", null: `""`, text: TOMLString}
)

func inline(value any, s syntax) string {
	var parts []string
	if fields, ok := AsFields(value); ok {
		for _, field := range fields {
			parts = append(parts, s.text(field.Key)+s.equals+inline(field.Value, s))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	if list, ok := AsList(value); ok {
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

// Bare writes a value with no quoting, for a header that is not YAML.
// Only a line end could make more of it than text.
func Bare(value any) string {
	words := []string{fmt.Sprint(value)}
	if list, ok := AsList(value); ok {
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
