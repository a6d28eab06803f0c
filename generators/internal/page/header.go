package page

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Gap is the blank line between the header and the body, unless the source has none.
func (p *Page) Gap() string {
	if p.Item.Body.Tight || p.Body == "" && !slices.ContainsFunc(p.Parts, func(part string) bool { return part != "" }) {
		return ""
	}
	return "\n"
}

// Header is Fields as YAML. Where the format is the source's, the keys keep
// their order, and those whose value is unchanged keep their lines and comments.
func (p *Page) Header() string { return string(p.appendHeader(nil)) }

func (p *Page) appendHeader(header []byte) []byte {
	if p.ByLine {
		return p.appendByLine(header)
	}
	if !p.SameFormat {
		return encode.AppendYAML(header, p.Fields...)
	}
	type placed struct {
		field spec.Field
		typed frontmatter.Entry
		rank  int
	}
	typed := frontmatter.AppendEntries(make([]frontmatter.Entry, 0, 16), p.Item.HeaderText)
	fields, rank := make([]placed, 0, 16), -1
	for _, field := range p.Fields {
		// A key that the source lacks stays behind the one that it follows in Fields.
		next := placed{field: field, rank: rank}
		if at := slices.IndexFunc(typed, func(entry frontmatter.Entry) bool { return entry.Key == field.Key }); at >= 0 {
			next.typed, next.rank, rank = typed[at], at, at
		}
		fields = append(fields, next)
	}
	slices.SortStableFunc(fields, func(a, b placed) int { return a.rank - b.rank })
	start := len(header)
	for _, f := range fields {
		header = appendAsTyped(header, f.typed, f.field)
	}
	return append(header[:start], bytes.TrimLeft(header[start:], "\n")...)
}

// appendAsTyped writes a field in the lines that were typed for it, if they say the same.
func appendAsTyped(header []byte, typed frontmatter.Entry, field spec.Field) []byte {
	encoded := encode.AppendYAML(header, field)
	if typed.Key == "" || typed.Text == string(encoded[len(header):]) || !says(typed, field) {
		return encoded
	}
	return append(header, typed.Text...)
}

// appendByLine gives text quotes only where YAML needs them, since the client would keep them.
func (p *Page) appendByLine(header []byte) []byte {
	for _, field := range p.Fields {
		if value, isText := field.Value.(string); isText && needsNoQuotes(value) {
			header = append(header, field.Key+": "+value+"\n"...)
		} else {
			header = encode.AppendYAML(header, field)
		}
	}
	return header
}

func needsNoQuotes(value string) bool {
	first, _ := utf8.DecodeRuneInString(value)
	return unicode.IsLetter(first) && value == strings.TrimSpace(encode.Bare(value)) &&
		!strings.Contains(value+" ", ": ") && !strings.Contains(value, " #") && !strings.Contains(value, "---") &&
		(strings.ContainsAny(value, " [:") || encode.IsPlainYAML(value))
}

// says reports whether every client reads the typed lines as the field.
func says(entry frontmatter.Entry, field spec.Field) bool {
	if strings.Contains(entry.Text, "---") { // some clients end a header at any "---"
		return false
	}
	if value, ok := entry.OneLineText(); ok && value == field.Value {
		return true
	}
	root, problems := schemas.Parse("", entry.Text)
	if problems != nil || len(root.Content) != 2 || !frontmatter.SelfContained(root) {
		return false
	}
	node := root.Content[1]
	typed, wanted := spec.ValueOf(node), field.Value
	if word, isText := typed.(string); isText {
		// An older YAML takes a bare word such as "yes" or "12:30" for something else.
		if node.Style == 0 && !strings.Contains(word, " ") && !encode.IsPlainYAML(word) && !strings.ContainsAny(word, "/*") {
			return false
		}
		typed = strings.TrimSpace(word)
	}
	if list := meaning.Words(field.Key, wanted); list != nil {
		return slices.Equal(meaning.Words(field.Key, typed), list)
	}
	return reflect.DeepEqual(typed, wanted)
}
