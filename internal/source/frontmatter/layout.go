package frontmatter

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// An Entry is a top-level key of a header with its lines as typed, comments included.
type Entry struct{ Key, Text string }

// Entries cuts a header at its top-level keys. Comments and blank lines go with
// the key below them, or at the end with the last key.
func Entries(header string) []Entry {
	var entries []Entry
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
	if entries == nil {
		return []Entry{{Text: header}}
	}
	entries[len(entries)-1].Text = header[start:]
	return entries
}

// OnlyComments reports whether lines of a header hold no value.
func OnlyComments(lines string) bool {
	for line := range strings.Lines(lines) {
		if line[0] != '#' && strings.TrimSpace(line) != "" {
			return false
		}
	}
	return true
}

// SelfContained reports whether YAML has no anchor or alias, so that it means
// the same without the lines around it.
func SelfContained(node *yaml.Node) bool {
	depends := func(child *yaml.Node) bool { return !SelfContained(child) }
	return node.Anchor == "" && node.Alias == nil && !slices.ContainsFunc(node.Content, depends)
}
