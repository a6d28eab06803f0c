// Package frontmatter finds and reads the YAML header of a Markdown file, as
// people really type it.
package frontmatter

import (
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// A Markdown is a file's text, split at its header.
type Markdown struct {
	HasHeader  bool
	Header     string // between the --- lines
	HeaderLine int
	Body       string
	BodyLine   int
}

// Split finds the header of a decoded file. Blank lines and HTML
// comments may stand above it; the comments move to the body.
func Split(file, source string) (Markdown, schemas.Diagnostics) {
	rest := strings.TrimLeftFunc(source, IsBlank)
	var comments strings.Builder
	for strings.HasPrefix(rest, "<!--") {
		end := strings.Index(rest, "-->")
		if end < 0 {
			break
		}
		comments.WriteString(rest[:end+3] + "\n")
		rest = strings.TrimLeftFunc(rest[end+3:], IsBlank)
	}
	opening, rest, _ := strings.Cut(rest, "\n")
	if !isFence(opening) {
		return Markdown{Body: source, BodyLine: 1}, nil
	}
	md := Markdown{HasHeader: true, HeaderLine: strings.Count(source[:len(source)-len(rest)], "\n") + 1}
	md.BodyLine = md.HeaderLine
	size := 0
	for line := range strings.Lines(rest) {
		md.BodyLine++
		if isFence(line) {
			md.Header, md.Body = rest[:size], comments.String()+rest[size+len(line):]
			return md, nil
		}
		size += len(line)
	}
	at := schemas.Position{File: file, Line: max(md.HeaderLine-1, 1), Col: 1}
	return md, schemas.Diagnostics{schemas.Errorf(at, "this header is never closed").WithHint("end it with a line of ---")}
}

// IsBlank includes the invisible marks that pasting leaves.
func IsBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func isFence(line string) bool {
	line = strings.TrimRightFunc(line, IsBlank)
	return len(line) >= 3 && strings.Trim(line, "-") == ""
}

// Parse reads a header as YAML and, where that fails or would misread
// it, key by key as its author meant it: a description may hold a colon or run
// on over lines, and a glob needs no quotes. It does not validate.
func Parse(kind schemas.Kind, file string, md Markdown) (*yaml.Node, schemas.Diagnostics) {
	root, problems := parseAt(file, md.Header, md.HeaderLine)
	if len(md.Header) > schemas.MaxDocumentBytes {
		return nil, problems
	}
	entries := splitEntries(kind, md)
	if len(entries) > MaxEntries {
		return nil, schemas.Diagnostics{TooManyEntries(schemas.FileStart(file))}
	}
	if problems == nil && root.Kind == yaml.MappingNode && readAsMeant(root, entries) {
		return root, nil
	}
	root, problems = &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: max(md.HeaderLine-1, 1), Column: 1}, nil
	for _, entry := range entries {
		value, failed := entry.parse(kind, file)
		problems.Add(failed...)
		if value != nil {
			root.Content = append(root.Content, entry.scalar(entry.key, 1), value)
		}
	}
	return root, problems
}

// MaxEntries bounds the keys of a header, and each list or map in it.
const MaxEntries = 1000

// TooManyEntries reports a list or map that passes MaxEntries.
func TooManyEntries(at schemas.Position) schemas.Diagnostic {
	return schemas.Errorf(at, "there are more entries here than the limit of %d", MaxEntries)
}

// Crowded returns a list or map that passes MaxEntries, or nil.
func Crowded(node *yaml.Node) *yaml.Node {
	entries := len(node.Content)
	if node.Kind == yaml.MappingNode {
		entries /= 2
	}
	if entries > MaxEntries {
		return node
	}
	for _, child := range node.Content {
		if found := Crowded(child); found != nil {
			return found
		}
	}
	return nil
}

// readAsMeant reports whether YAML found the keys that a person would, and no
// value that it is known to misread.
func readAsMeant(root *yaml.Node, entries []headerEntry) bool {
	if root.Style&yaml.FlowStyle != 0 {
		return true
	}
	if len(root.Content) != 2*len(entries) {
		return false
	}
	for i, entry := range entries {
		if root.Content[2*i].Value != entry.key || entry.misread(root.Content[2*i+1]) {
			return false
		}
	}
	return true
}

// parseAt parses YAML that starts on a later line of its file.
func parseAt(file, source string, line int) (*yaml.Node, schemas.Diagnostics) {
	root, problems := schemas.Parse(file, source)
	for i := range problems {
		problems[i].Line += line - 1
	}
	if root != nil {
		shiftLines(root, max(line-1, 0))
	}
	return root, problems
}

func shiftLines(node *yaml.Node, by int) {
	node.Line += by
	for _, child := range node.Content {
		shiftLines(child, by)
	}
}
