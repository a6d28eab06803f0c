package platforms

import (
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A table is parsed TOML. The functions here take a dotted path, and accept
// each spelling of a key that the schema accepts.
type table = map[string]any

// keyIn returns key as the table spells it.
func keyIn(t table, key string) string {
	if _, exact := t[key]; !exact {
		for other := range t {
			if sameKey(other, key) {
				return other
			}
		}
	}
	return key
}

// holder returns the table that holds a path's last key, or nil, and that key.
func holder(t table, path string) (table, string) {
	first, rest, nested := strings.Cut(path, ".")
	if !nested {
		return t, keyIn(t, first)
	}
	inner, _ := t[keyIn(t, first)].(table)
	return holder(inner, rest)
}

// get returns the value at a path, or nil.
func get(t table, path string) any {
	t, key := holder(t, path)
	return t[key]
}

// take removes the value at a path and returns it, or nil.
func take(t table, path string) any {
	t, key := holder(t, path)
	value := t[key]
	delete(t, key)
	return value
}

// put sets the value at a path, and makes the tables on the way. It leaves a
// value that is in the way for the schema to report.
func put(t table, path string, value any) {
	first, rest, nested := strings.Cut(path, ".")
	key := keyIn(t, first)
	if !nested {
		t[key] = value
		return
	}
	if t[key] == nil {
		t[key] = table{}
	}
	if inner, ok := t[key].(table); ok {
		put(inner, rest, value)
	}
}

// texts reads a list, or a lone value as a list of one. It is nil only for nil.
func texts(value any) []string {
	list, isList := value.([]any)
	if value == nil {
		return nil
	} else if !isList {
		list = []any{value}
	}
	all := make([]string, len(list))
	for i, element := range list {
		all[i] = fmt.Sprint(element)
	}
	return all
}

func sameKey(a, b string) bool { return text.FoldName(a) == text.FoldName(b) }
