package match

import (
	"slices"
	"strings"
)

// MaxGlobPatterns bounds what the braces of one glob expand to.
const MaxGlobPatterns = 1000

// ExpandBraces turns "*.{c,h}" into "*.c" and "*.h". It returns nil past
// MaxGlobPatterns.
func ExpandBraces(glob string) []string {
	var expanded []string
	pending := []string{glob}
	for turns := 0; len(pending) > 0; turns++ {
		if len(expanded)+len(pending) > MaxGlobPatterns || turns > 10*MaxGlobPatterns {
			return nil
		}
		next := pending[0]
		if alternatives := expandFirstGroup(next); alternatives != nil {
			pending = append(alternatives, pending[1:]...)
			continue
		}
		pending = pending[1:]
		if !slices.Contains(expanded, next) {
			expanded = append(expanded, next)
		}
	}
	return expanded
}

// expandFirstGroup returns one glob for each choice in the first pair of braces,
// or nil if there is no such pair.
func expandFirstGroup(glob string) []string {
	var cuts []int // the group's opening brace and its commas
	depth := 0
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\':
			i++
		case c == '{':
			depth++
			if depth == 1 {
				cuts = []int{i}
			}
		case c == ',' && depth == 1:
			cuts = append(cuts, i)
		case c == '}' && depth > 1:
			depth--
		case c == '}' && depth == 1:
			var alternatives []string
			for n, end := range append(cuts[1:], i) {
				alternatives = append(alternatives, glob[:cuts[0]]+strings.TrimSpace(glob[cuts[n]+1:end])+glob[i+1:])
			}
			return alternatives
		}
	}
	return nil
}
