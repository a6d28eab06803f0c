package yamledit

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// Split cuts the text of a parsed mapping into the comments above its first key
// and the lines of each key, in order. A key that does not start a line, as in
// {a: 1}, gets "". FirstLine is the number that the parser gave the first line.
func Split(source string, firstLine int, root *yaml.Node) (lead string, entries []string) {
	lines := slices.Collect(strings.Lines(source))
	entries = make([]string, len(root.Content)/2)
	end := len(lines)
	for i := range slices.Backward(entries) {
		key := root.Content[2*i]
		start := key.Line - firstLine
		if root.Style&yaml.FlowStyle == 0 && key.Column == 1 && start >= 0 && start < end {
			entries[i], end = withLineEnd(strings.Join(lines[start:end], "")), start
		}
	}
	if len(entries) == 0 || entries[0] != "" {
		lead = strings.Join(lines[:end], "")
	}
	return lead, entries
}

// Entry returns the lines for a key and a value that has the types of a spec.Field.
func Entry(key string, value any) string {
	lines, _ := encode(Node(spec.Fields{{Key: key, Value: value}})) // Node makes only valid nodes
	return lines
}

// TrailingComments returns the comments and blank lines that end an entry from
// Split. They are about the next key, so they should outlast a change of the value.
func TrailingComments(entry string) string {
	lines := slices.Collect(strings.Lines(entry))
	start := len(lines)
	for start > 1 && (strings.HasPrefix(lines[start-1], "#") || lines[start-1] == "\n") {
		start--
	}
	return strings.Join(lines[start:], "")
}

// AddToList adds names to the list under a top-level key. Root is the parsed
// source, and must not be in braces. A list with one element on each line gains
// lines. Any other value is replaced by whole, the list with the names added.
func AddToList(source string, root *yaml.Node, key string, added []string, whole any) string {
	entry := strings.TrimSuffix(Entry(key, whole), "\n")
	i := keyIndex(root, key)
	if i < 0 {
		return withLineEnd(source) + entry + "\n"
	}
	lines := strings.Split(strings.TrimSuffix(source, "\n"), "\n")
	name, value := root.Content[i], root.Content[i+1]
	if value.Kind == yaml.SequenceNode && value.Style&yaml.FlowStyle == 0 {
		var elements []string
		for _, element := range added {
			written, _ := encode(Node(element)) // Node makes only valid nodes
			elements = append(elements, strings.Repeat(" ", value.Column-1)+"- "+strings.TrimSuffix(written, "\n"))
		}
		lines = slices.Insert(lines, value.Content[len(value.Content)-1].Line, elements...)
	} else {
		last := max(name.Line, value.Line)
		for value.Kind == yaml.SequenceNode && last < len(lines) && !strings.Contains(lines[last-1], "]") {
			last++
		}
		if comment := value.LineComment + name.LineComment; comment != "" {
			entry += " " + comment
		}
		lines = slices.Replace(lines, name.Line-1, last, strings.Repeat(" ", name.Column-1)+entry)
	}
	return strings.Join(lines, "\n") + "\n"
}
