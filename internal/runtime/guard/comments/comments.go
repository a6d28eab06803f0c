// Package comments tells the comments and docstrings of a source file from its code, and
// says in which writing system they are.
package comments

import (
	"path"
	"slices"
	"strings"
)

// A syntax is how a family of languages writes comments and strings.
type syntax struct {
	extensions string
	line       []string // what starts a comment that ends with its line
	block      bool     // whether /* */ is a comment
	long       []string // the quotes of strings that may span lines
	docstrings bool
}

var syntaxes = [...]syntax{
	{extensions: ".py .pyi", line: []string{"#"}, long: []string{`"""`, `'''`}, docstrings: true},
	{extensions: ".go .js .jsx .mjs .cjs .ts .tsx .mts .cts", line: []string{"//"}, block: true, long: []string{"`"}},
	{extensions: ".c .h .cc .cpp .cxx .hpp .m .mm .cs .java .kt .kts .scala .swift .dart .groovy .proto .php .scss",
		line: []string{"//"}, block: true, long: []string{`"""`}},
	{extensions: ".rs", line: []string{"//"}, block: true},
	{extensions: ".css", block: true},
	{extensions: ".sh .bash .zsh .rb .pl .r .ex .exs .ps1", line: []string{"#"}, long: []string{`"""`}},
	{extensions: ".tf .hcl", line: []string{"#", "//"}, block: true},
	{extensions: ".sql .lua .hs", line: []string{"--"}, block: true},
}

func syntaxOf(file string) *syntax {
	extension := strings.ToLower(path.Ext(file))
	for i := range syntaxes {
		if slices.Contains(strings.Fields(syntaxes[i].extensions), extension) {
			return &syntaxes[i]
		}
	}
	return nil
}

// Known reports whether a file is in a language whose comments can be found.
func Known(file string) bool { return syntaxOf(file) != nil }

// A Kind is what a Span holds.
type Kind string

// The kinds of span.
const (
	Comment   Kind = "comment"
	Docstring Kind = "docstring"
	LongText  Kind = "string" // a string whose quotes let it span lines
)

// A Span is a part of a file that is not code.
type Span struct {
	Kind       Kind
	Line       int
	Start, End int // byte offsets
}

// Find returns the spans of a file, in order.
func Find(file, source string) (found []Span) {
	s := syntaxOf(file)
	if s == nil {
		return nil
	}
	line, depth := 1, 0
	var statement strings.Builder // the code so far in this statement
	for i := 0; i < len(source); {
		end, kind, rest := i+1, Kind(""), source[i:]
		starts := func(mark string) bool { return strings.HasPrefix(rest, mark) }
		switch c, long := source[i], slices.IndexFunc(s.long, starts); {
		case slices.ContainsFunc(s.line, starts) && s.mayStartComment(source, i):
			comment, _, _ := strings.Cut(rest, "\n")
			end, kind = i+len(comment), Comment
		case s.block && starts("/*"):
			comment, _, _ := strings.Cut(rest[2:], "*/")
			end, kind = min(i+len(comment)+len("/**/"), len(source)), Comment
		case c == '\\':
			end = min(i+2, len(source))
		case long >= 0 || c == '"' || c == '\'':
			if end = stringEnd(source, i, string(c), false); long >= 0 {
				end, kind = stringEnd(source, i, s.long[long], true), LongText
			}
			if s.docstrings && depth == 0 && expectsDocstring(statement.String()) {
				kind = Docstring
			}
			statement.WriteByte(c)
		case c == '\n' && depth == 0:
			statement.Reset()
		case s.docstrings:
			statement.WriteByte(c)
			depth = max(0, depth+strings.Count("([{", string(c))-strings.Count(")]}", string(c)))
		}
		if kind != "" {
			found = append(found, Span{kind, line, i, end})
		}
		line += strings.Count(source[i:end], "\n")
		i = end
	}
	return found
}

// mayStartComment passes over the // of an address, and the # inside a shell's word.
func (s *syntax) mayStartComment(source string, at int) bool {
	if at == 0 || s.docstrings {
		return true
	}
	if source[at] == '#' {
		return strings.Contains(" \t\n;", source[at-1:at])
	}
	return source[at-1] != ':'
}

// expectsDocstring is true at the start of a statement, and after the colon of a def or class.
func expectsDocstring(code string) bool {
	code = strings.TrimSpace(strings.TrimRight(code, "rRuU"))
	defines := strings.HasPrefix(code, "def ") || strings.HasPrefix(code, "async def ") || strings.HasPrefix(code, "class ")
	return code == "" || defines && strings.HasSuffix(code, ":")
}

// stringEnd returns the offset after the string whose quote is at start.
func stringEnd(source string, start int, quote string, spansLines bool) int {
	for i := start + len(quote); i < len(source); i++ {
		switch {
		case source[i] == '\\' && !strings.HasPrefix(source[i-1:], "`\\`"): // that one is a raw string in Go
			i++
		case strings.HasPrefix(source[i:], quote):
			return i + len(quote)
		case source[i] == '\n' && !spansLines:
			return i
		}
	}
	return len(source)
}

// Code returns the source with its spans blanked out. Lines keep their numbers.
func Code(file, source string) string {
	code := []byte(source)
	for _, span := range Find(file, source) {
		for i := span.Start; i < span.End; i++ {
			if code[i] != '\n' {
				code[i] = ' '
			}
		}
	}
	return string(code)
}
