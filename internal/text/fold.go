package text

import (
	"strings"
	"unicode"
)

// FoldName makes names equal that differ only in letter case, spaces, - and _,
// such as "fallback_models", "Fallback-Models" and "fallbackModels".
func FoldName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}
