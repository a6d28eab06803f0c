package hook

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

type object = map[string]any

// fields reads a client's JSON object by Claude's keys.
type fields struct {
	values object
	paths  map[string][]string
}

// find returns the value for one of Claude's keys, and the path that it lies at.
func (f fields) find(key string) (value any, path string) {
	for _, path := range f.paths[key] {
		if value := Lookup(f.values, strings.Split(path, ".")...); value != nil && value != "" {
			return value, path
		}
	}
	return f.values[key], key
}

func (f fields) value(key string) any {
	value, _ := f.find(key)
	return value
}

func (f fields) text(key string) string {
	text, _ := f.value(key).(string)
	return text
}

// others is for a key whose path goes through a list's first element, such as
// Subagents.0.TypeName. It returns the same field of each later element.
func (f fields) others(key string) (texts []string) {
	_, path := f.find(key)
	list, rest, found := strings.Cut(path, ".0.")
	if !found {
		return nil
	}
	elements, _ := Lookup(f.values, strings.Split(list, ".")...).([]any)
	for i, element := range elements {
		if text, isText := Lookup(element, strings.Split(rest, ".")...).(string); isText && i > 0 {
			texts = append(texts, text)
		}
	}
	return texts
}

// Lookup follows keys and list indexes through decoded JSON. It returns nil
// where the path ends early.
func Lookup(value any, path ...string) any {
	for _, step := range path {
		switch parent := value.(type) {
		case object:
			value = parent[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

// textsIn lists the strings in decoded JSON, at any depth.
func textsIn(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			texts = append(texts, textsIn(element)...)
		}
	case object:
		for _, element := range value {
			texts = append(texts, textsIn(element)...)
		}
	}
	return texts
}

// isSet reports whether value is true or a number other than 0.
func isSet(value any) bool {
	number, isNumber := value.(json.Number)
	return value == true || isNumber && number != "0"
}

func encode(value any) string { return text.JSON(value) }

// decodeObject returns nil for text that is not a JSON object.
func decodeObject(text string) object {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var decoded object
	if decoder.Decode(&decoded) != nil || decoder.More() {
		return nil
	}
	return decoded
}
