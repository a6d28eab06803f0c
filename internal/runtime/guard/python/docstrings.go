package python

import (
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
)

// foreignDocstrings finds the lines of docstrings that use a writing system
// that none of the languages uses.
func foreignDocstrings(sources []Source, languages []string) []Finding {
	scripts := []*unicode.RangeTable{unicode.Common}
	for _, language := range languages {
		scripts = append(scripts, guardrules.LanguageScripts(language)...)
	}
	var findings []Finding
	for i, source := range sources {
		for _, doc := range docstrings(source.Text) {
			for n, line := range strings.Split(doc.text, "\n") {
				if hasForeignWord(line, scripts) {
					message := "the docstring is not written in " + strings.Join(languages, " or ")
					findings = append(findings, Finding{Source: i, Line: doc.line + n, Message: message})
				}
			}
		}
	}
	return findings
}

// hasForeignWord lets a lone letter pass, such as the α of a formula.
func hasForeignWord(line string, scripts []*unicode.RangeTable) bool {
	previous := false
	for _, r := range line {
		foreign := unicode.IsLetter(r) && !unicode.In(r, scripts...)
		if foreign && previous {
			return true
		}
		previous = foreign
	}
	return false
}

type docstring struct {
	line int
	text string
}

// docstrings returns the strings that start a statement, or that follow the
// colon of a def or class on its line.
func docstrings(source string) (found []docstring) {
	line, depth := 1, 0
	var statement strings.Builder // the code so far in this statement
	for i := 0; i < len(source); {
		end := i + 1
		switch c := source[i]; {
		case c == '#':
			comment, _, _ := strings.Cut(source[i:], "\n")
			end = i + len(comment)
		case c == '\\':
			end = min(i+2, len(source))
		case c == '"' || c == '\'':
			end = stringEnd(source, i)
			if depth == 0 && expectsDocstring(statement.String()) {
				found = append(found, docstring{line, source[i:end]})
			}
			statement.WriteByte(c)
		case c == '\n' && depth == 0:
			statement.Reset()
		default:
			statement.WriteByte(c)
			depth = max(0, depth+strings.Count("([{", string(c))-strings.Count(")]}", string(c)))
		}
		line += strings.Count(source[i:end], "\n")
		i = end
	}
	return found
}

func expectsDocstring(code string) bool {
	code = strings.TrimSpace(strings.TrimRight(code, "rRuU"))
	defines := strings.HasPrefix(code, "def ") || strings.HasPrefix(code, "async def ") || strings.HasPrefix(code, "class ")
	return code == "" || defines && strings.HasSuffix(code, ":")
}

// stringEnd returns the offset after the string whose quote is at start.
func stringEnd(source string, start int) int {
	quote := source[start : start+1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(source[start:], triple) {
		quote = triple
	}
	for i := start + len(quote); i < len(source); i++ {
		switch {
		case source[i] == '\\':
			i++
		case strings.HasPrefix(source[i:], quote):
			return i + len(quote)
		case source[i] == '\n' && len(quote) == 1:
			return i
		}
	}
	return len(source)
}
