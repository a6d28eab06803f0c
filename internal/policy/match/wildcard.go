// Package match compares commands, paths and names with patterns. It knows no
// rule file: each is parsed into these patterns.
package match

import "strings"

// Wildcard reports whether s matches a pattern in which * stands for any
// run of characters and all else for itself.
func Wildcard(pattern, s string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	s, ok := strings.CutPrefix(s, first)
	if !ok || !wild {
		return ok && s == ""
	}
	for {
		var part string
		if part, rest, wild = strings.Cut(rest, "*"); !wild {
			return strings.HasSuffix(s, part)
		}
		if _, s, ok = strings.Cut(s, part); !ok {
			return false
		}
	}
}
