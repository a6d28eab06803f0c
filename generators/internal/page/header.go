package page

import (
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
	if p.Body == "" || p.Item.Body.Tight {
		return ""
	}
	return "\n"
}

// Header is Fields as YAML. Where the format is the source's, the keys keep
// their order, and those whose value is unchanged keep their lines and comments.
func (p *Page) Header() string {
	if p.ByLine {
		return p.headerByLine()
	}
	if !p.SameFormat {
		return encode.YAML(p.Fields)
	}
	typed := frontmatter.Entries(p.Item.HeaderText)
	position := func(field spec.Field) int {
		return slices.IndexFunc(typed, func(entry frontmatter.Entry) bool { return entry.Key == field.Key })
	}
	// A key that the source lacks stays behind the one that it follows in Fields.
	ranks, rank := make(map[string]int, len(p.Fields)), -1
	for _, field := range p.Fields {
		if at := position(field); at >= 0 {
			rank = at
		}
		ranks[field.Key] = rank
	}
	byRank := func(a, b spec.Field) int { return ranks[a.Key] - ranks[b.Key] }
	var header strings.Builder
	for _, field := range slices.SortedStableFunc(slices.Values(p.Fields), byRank) {
		if at := position(field); at >= 0 && says(typed[at], field) {
			header.WriteString(typed[at].Text)
		} else {
			header.WriteString(encode.YAML(spec.Fields{field}))
		}
	}
	return strings.TrimLeft(header.String(), "\n")
}

// headerByLine gives text quotes only where YAML needs them, since the client would keep them.
func (p *Page) headerByLine() string {
	var header strings.Builder
	for _, field := range p.Fields {
		if value, isText := field.Value.(string); isText && needsNoQuotes(value) {
			header.WriteString(field.Key + ": " + value + "\n")
		} else {
			header.WriteString(encode.YAML(spec.Fields{field}))
		}
	}
	return header.String()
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
	if value, ok := entry.OneLineText(); ok && value == field.Value || entry.Text == encode.YAML(spec.Fields{field}) {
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
