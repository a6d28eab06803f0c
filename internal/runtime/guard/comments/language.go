package comments

import (
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
)

// Foreign returns the lines of comments and docstrings that use a writing system which none of
// the languages uses.
func Foreign(file, source string, languages []string) map[int]Kind {
	scripts := []*unicode.RangeTable{unicode.Common}
	for _, language := range languages {
		scripts = append(scripts, guardrules.LanguageScripts(language)...)
	}
	if !hasForeignWord(source, scripts) {
		return nil
	}
	lines := map[int]Kind{}
	for _, span := range Find(file, source) {
		for n, line := range strings.Split(source[span.Start:span.End], "\n") {
			if span.Kind != LongText && hasForeignWord(line, scripts) {
				lines[span.Line+n] = span.Kind
			}
		}
	}
	return lines
}

// hasForeignWord lets a lone letter pass, such as the α of a formula.
func hasForeignWord(line string, scripts []*unicode.RangeTable) bool {
	previous := false
	for _, r := range line {
		foreign := r > unicode.MaxASCII && unicode.IsLetter(r) && !unicode.In(r, scripts...)
		if foreign && previous {
			return true
		}
		previous = foreign
	}
	return false
}
