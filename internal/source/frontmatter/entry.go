package frontmatter

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// A headerEntry is one top-level key of a header with the lines of its value.
// Text above the first key makes an entry with no key.
type headerEntry struct {
	key   string
	line  int
	lines []string // the first is what follows the colon
	// openTags counts the <example> blocks that a description is inside.
	openTags int
	runsOn   bool // the value has an unindented line
}

func splitEntries(kind schemas.Kind, md Markdown) []headerEntry {
	var entries []headerEntry
	number := md.HeaderLine - 1
	for line := range strings.SplitSeq(strings.TrimSuffix(md.Header, "\n"), "\n") {
		number++
		key, rest, isKey := CutKey(line)
		last := len(entries) - 1
		switch {
		case isKey && (last < 0 || entries[last].endsAt(kind, key, rest)):
			entries = append(entries, headerEntry{key: key, line: number})
			entries[last+1].add(rest)
		case last >= 0:
			entries[last].add(line)
			if line != "" && !strings.ContainsAny(line[:1], " \t#") {
				entries[last].runsOn = true
			}
		case strings.TrimSpace(line) != "" && !strings.HasPrefix(strings.TrimSpace(line), "#"):
			entries = append(entries, headerEntry{line: number, lines: []string{line}})
		}
	}
	return entries
}

func (e *headerEntry) add(line string) {
	e.lines = append(e.lines, line)
	e.openTags += strings.Count(line, "<example>") - strings.Count(line, "</example>")
}

// CutKey splits "key: rest". The key may be quoted, and the colon full-width.
func CutKey(line string) (key, rest string, ok bool) {
	if line == "" || line[0] == '-' || line[0] == ' ' {
		return "", "", false
	}
	end := strings.IndexFunc(line, isNoKeySign)
	if end > 0 && line[end] == ':' { // as nearly every key is typed
		return line[:end], strings.TrimFunc(line[end+1:], IsBlank), true
	}
	end = strings.IndexFunc(line, func(r rune) bool { return r == ':' || r == '：' })
	if end <= 0 {
		return "", "", false
	}
	key = strings.TrimFunc(strings.TrimRightFunc(line[:end], IsBlank), func(r rune) bool { return r == '"' || r == '\'' })
	_, colon := utf8.DecodeRuneInString(line[end:])
	rest = strings.TrimFunc(line[end+colon:], IsBlank)
	return key, rest, key != "" && !strings.ContainsFunc(key, isNoKeySign)
}

var keySigns = text.NewSigns(text.LettersAndDigits + "_-.$")

func isNoKeySign(r rune) bool { return !keySigns.Has(r) }

// endsAt decides whether a line that looks like a key is one, or is prose
// within a description, such as `user: "What do I call it?"`.
func (e *headerEntry) endsAt(kind schemas.Kind, key, rest string) bool {
	if !strings.EqualFold(e.key, "description") || LimitingKey(kind, key) != "" {
		return true
	}
	spelled, known := schemas.Key(kind, key)
	oneWord := len(strings.Fields(rest)) <= 1
	if known {
		return spelled == key || e.openTags <= 0 && (oneWord || spelled != "context")
	}
	speaker := slices.Contains([]string{"user", "assistant"}, strings.ToLower(key)) || key != strings.ToLower(key) && !oneWord
	return e.openTags <= 0 && !speaker && (!e.runsOn || oneWord && rest != "")
}

func (e *headerEntry) isText() bool {
	return slices.Contains([]string{"description", "argument-hint", "name"}, strings.ToLower(e.key))
}

func (e *headerEntry) isGlobs() bool {
	return slices.Contains([]string{"paths", "globs", "applyto"}, strings.ToLower(e.key))
}

// misread reports a valid value that is not what was meant: "[file]" as a
// list, "{a,b}" as a map, or "issue #12" as a comment.
func (e *headerEntry) misread(value *yaml.Node) bool {
	if e.isGlobs() {
		return value.Kind == yaml.MappingNode
	}
	cutAtHash := value.Style == 0 && len(value.LineComment) > 1 && value.LineComment[1] != ' '
	return e.isText() && (value.Style&(yaml.FlowStyle|yaml.TaggedStyle) != 0 || cutAtHash)
}

func (e *headerEntry) parse(kind schemas.Kind, file string) (*yaml.Node, schemas.Diagnostics) {
	at := schemas.Position{File: file, Line: e.line, Col: 1}
	if e.key == "" {
		return nil, schemas.Diagnostics{schemas.Errorf(at, "this header line has no key").
			WithHint(`write "key: value" at the start of the line`)}
	}
	pair, problems := parseAt(file, e.key+": "+strings.Join(e.lines, "\n")+"\n", e.line)
	if problems == nil && len(pair.Content) == 2 && !e.misread(pair.Content[1]) {
		return pair.Content[1], nil
	}
	for i, line := range e.lines[1:] {
		if key, _, ok := CutKey(strings.TrimSpace(line)); ok && LimitingKey(kind, key) != "" {
			at.Line += i + 1
			return nil, schemas.Diagnostics{schemas.Errorf(at, "%q is indented, so it would be read as part of %q", key, e.key).
				WithHint("remove the spaces before it")}
		}
	}
	switch {
	case e.isGlobs():
		return e.globs(), nil
	case e.isText(), LimitingKey(kind, e.key) == "" && len(e.lines) == 1:
		return e.scalar(e.text(), len(e.key)+3), nil
	case problems == nil:
		problems.Add(schemas.Errorf(at, "cannot read the value of %q", e.key))
	}
	return nil, problems
}

// text returns the value as typed.
func (e *headerEntry) text() string {
	lines := make([]string, len(e.lines))
	end := 1
	for i, line := range e.lines {
		// Comments at the end belong to the header, not to the text.
		lines[i] = strings.TrimSpace(line)
		if lines[i] != "" && !strings.HasPrefix(line, "#") {
			end = i + 1
		}
	}
	lines = lines[:end]
	if len(lines[0]) <= 2 && strings.Trim(lines[0], "|>+-") == "" {
		lines = lines[1:] // the mark of a block whose lines were not indented
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// globs reads unquoted patterns, as a block list, a flow list or a comma string.
func (e *headerEntry) globs() *yaml.Node {
	list := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Line: e.line, Column: len(e.key) + 3}
	var lines []string
	for _, line := range e.lines {
		line, _, _ = strings.Cut(" "+line, " #")
		lines = append(lines, strings.TrimPrefix(strings.TrimSpace(line), "- "))
	}
	all := strings.TrimSpace(strings.Join(lines, "\n"))
	if strings.HasPrefix(all, "[") && strings.HasSuffix(all, "]") {
		all = all[1 : len(all)-1]
	}
	for _, glob := range text.SplitList(all) {
		list.Content = append(list.Content, e.scalar(strings.Trim(glob, `"'`), list.Column))
	}
	return list
}

func (e *headerEntry) scalar(value string, column int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value, Line: e.line, Column: column}
}

// LimitingKey recognises the keys that limit an item, such as tools or paths,
// and their misspellings. It returns the right spelling, or "". Ignoring such a
// key would silently give the item more reach.
func LimitingKey(kind schemas.Kind, key string) string {
	limiting := []string{"platforms"}
	switch kind {
	case "agent":
		limiting = append(limiting, "tools", "disallowedTools")
	case "rule":
		limiting = append(limiting, "paths", "globs", "applyTo")
	case "skill", "command":
		limiting = append(limiting, "disable-model-invocation")
	}
	if spelled, known := schemas.Key(kind, key); known {
		if slices.Contains(limiting, spelled) {
			return spelled
		}
		return ""
	}
	// How other clients spell an agent's limits.
	foreign := []string{"allowedtools", "readonly", "permission", "permissions", "excludedtools", "deniedtools"}
	if kind == "agent" && slices.Contains(foreign, text.FoldName(key)) {
		return "tools"
	}
	if nearest := schemas.Nearest(key, limiting); nearest != "" && strings.EqualFold(key[:1], nearest[:1]) {
		return nearest
	}
	return ""
}
