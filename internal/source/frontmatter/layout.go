package frontmatter

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// An Entry is a top-level key of a header with its lines as typed, comments included.
type Entry struct{ Key, Text string }

// Entries cuts a header at its top-level keys. Comments and blank lines go with
// the key below them, or at the end with the last key.
func Entries(header string) []Entry { return AppendEntries(nil, header) }

// AppendEntries is Entries that fills an empty slice.
func AppendEntries(entries []Entry, header string) []Entry {
	start, valueEnd, offset := 0, 0, 0
	for line := range strings.Lines(header) {
		if key, _, isKey := CutKey(line); isKey && line[0] != '#' && line[0] != '\t' {
			if len(entries) > 0 {
				entries[len(entries)-1].Text, start = header[start:valueEnd], valueEnd
			}
			entries = append(entries, Entry{Key: key})
		}
		if offset += len(line); line[0] != '#' && strings.TrimSpace(line) != "" {
			valueEnd = offset
		}
	}
	if len(entries) == 0 {
		return append(entries, Entry{Text: header})
	}
	entries[len(entries)-1].Text = header[start:]
	return entries
}

// OneLineText returns the entry's value if it is a sentence, or text in double quotes
// with no escape. Most values are, and need no YAML parser.
func (e Entry) OneLineText() (string, bool) {
	line, rest, _ := strings.Cut(e.Text, "\n")
	value, keyed := strings.CutPrefix(strings.TrimPrefix(line, e.Key), ": ")
	endsThere := rest == "" || rest[0] == '#' && strings.IndexByte(rest, '\n') == len(rest)-1
	if !keyed || !endsThere || len(value) < 2 || strings.Contains(value, `\`) || strings.Contains(value, "\t") {
		return "", false
	}
	if value[0] == '"' {
		return value[1 : len(value)-1], strings.IndexByte(value[1:], '"') == len(value)-2
	}
	first, _ := utf8.DecodeRuneInString(value)
	return value, unicode.IsLetter(first) && strings.Contains(value, " ") && value == strings.TrimSpace(value) &&
		!hasPair(value, ":", ": ") && !strings.HasSuffix(value, ":") && !hasPair(value, "#", " #")
}

// hasPair is strings.Contains that first looks for the pair's rarer sign, which is quicker.
func hasPair(s, sign, pair string) bool {
	return strings.Contains(s, sign) && strings.Contains(s, pair)
}

// SelfContained reports whether YAML has no anchor or alias, so that it means
// the same without the lines around it.
func SelfContained(node *yaml.Node) bool {
	depends := func(child *yaml.Node) bool { return !SelfContained(child) }
	return node.Anchor == "" && node.Alias == nil && !slices.ContainsFunc(node.Content, depends)
}
