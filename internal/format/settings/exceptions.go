package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/permission"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// In the source the strictest rule always wins. Some clients let a weaker rule make an
// exception, which importing the stricter one would cancel.

// tablesIn returns the rules of a file, if the client writes them as tables.
func (r *reader) tablesIn(file string, content []byte) (tables []fields) {
	if r.platform.Permissions.Style != platforms.RuleTables {
		return nil
	}
	values, _ := merge.Decode(file, merge.TOML, content) // ruleTables reports a fault
	list, _ := values.Get(r.platform.Permissions.Tables.Name).([]any)
	for _, element := range list {
		table, _ := withMaps(element).(map[string]any)
		tables = append(tables, table)
	}
	return tables
}

// overrules reports whether a weaker table wins over a stricter one for some call.
func (r *reader) overrules(weaker, stricter fields) bool {
	syntax := &r.platform.Permissions.Tables
	priority := func(table fields) int64 { number, _ := table[syntax.PriorityKey].(int64); return number }
	effect := r.effectOf(weaker[syntax.DecisionKey])
	if effect == "" || !r.effectOf(stricter[syntax.DecisionKey]).Outranks(effect) || priority(weaker) <= priority(stricter) {
		return false
	}
	// A condition is read as a prefix, so one that is absent matches every call.
	prefixes := func(value any) []any {
		if list, isList := value.([]any); isList {
			return list
		} else if value == nil {
			return []any{""}
		}
		return []any{value}
	}
	isDisjoint := func(key string) bool {
		return !slices.ContainsFunc(prefixes(weaker[key]), func(a any) bool {
			return slices.ContainsFunc(prefixes(stricter[key]), func(b any) bool { return mayOverlap(fmt.Sprint(a), fmt.Sprint(b)) })
		})
	}
	return !slices.ContainsFunc(syntax.ConditionKeys, isDisjoint)
}

// MakesException reports whether an agent's header has a rule of its own that lifts one
// of the project's. In a map of rules the last match wins, and an agent's come last.
func MakesException(data *platforms.Permissions, header spec.Fields, rule spec.Permission) bool {
	if data.Style != platforms.RuleMap {
		return false
	}
	isWeaker := func(word any) bool {
		return slices.ContainsFunc(spec.Effects(), func(e spec.Effect) bool {
			return word == data.Effects[e] && rule.Effect.Outranks(e)
		})
	}
	own, _ := header.Get(data.At...).(spec.Fields)
	for _, spelled := range permission.Spell(data, rule).Texts {
		tool, pattern, _ := strings.Cut(spelled, ":")
		lifts := func(entry spec.Field) bool { return mayOverlap(entry.Key, pattern) && isWeaker(entry.Value) }
		for _, entry := range own {
			patterns, _ := entry.Value.(spec.Fields)
			if mayOverlap(entry.Key, tool) && (isWeaker(entry.Value) || slices.ContainsFunc(patterns, lifts)) {
				return true
			}
		}
	}
	return false
}
