package schemas

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// parseFlat reads what nearly every header is: lines of `key: value`, where a value is plain
// words, quoted text without escapes, or a list of those. It returns the tree that
// the YAML library would, ten times as fast, and nil for any other text. A property test holds
// the two together.
func parseFlat(source string) *yaml.Node {
	if source == "" {
		return nil
	}
	root, number := emptyMap(), 0
	root.Content = make([]*yaml.Node, 0, 2*strings.Count(source, "\n")+2)
	for source != "" {
		var line string
		line, source, _ = strings.Cut(source, "\n")
		number++
		if key, opens := strings.CutSuffix(line, ":"); opens && isFlatKey(key) {
			list, rest := flatLines(source, number+1)
			if list == nil {
				return nil
			}
			root.Content = append(root.Content, plainScalar(key, number, 1), list)
			source, number = rest, number+len(list.Content)
			continue
		}
		key, typed, found := strings.Cut(line, ": ")
		if !found || !isFlatKey(key) {
			return nil
		}
		value := flatValue(typed, number, len(key)+len(": ")+1)
		if value == nil {
			return nil
		}
		root.Content = append(root.Content, plainScalar(key, number, 1), value)
	}
	return root
}

// flatLines reads a list that has a line for each element, and returns the text after it.
func flatLines(source string, line int) (list *yaml.Node, rest string) {
	const dash = "  - "
	for strings.HasPrefix(source, dash) {
		if list == nil {
			list = &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Line: line, Column: strings.Index(dash, "-") + 1}
		}
		var typed string
		typed, source, _ = strings.Cut(source[len(dash):], "\n")
		element := flatScalar(typed, line+len(list.Content), len(dash)+1)
		if element == nil {
			return nil, ""
		}
		list.Content = append(list.Content, element)
	}
	return list, source
}

func isFlatKey(key string) bool {
	const longest = 100
	isOther := func(r rune) bool { return !isASCIILetter(r) && r != '-' && r != '_' }
	return key != "" && len(key) <= longest && isASCIILetter(rune(key[0])) && !strings.ContainsFunc(key, isOther)
}

func isASCIILetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

func flatValue(typed string, line, column int) *yaml.Node {
	inner, isList := strings.CutPrefix(typed, "[")
	if !isList {
		return flatScalar(typed, line, column)
	}
	inner, isClosed := strings.CutSuffix(inner, "]")
	if !isClosed {
		return nil
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq", Style: yaml.FlowStyle, Line: line, Column: column}
	column += len("[")
	for element := range strings.SplitSeq(inner, ", ") {
		node := flatScalar(element, line, column)
		if node == nil || node.Style == 0 && strings.ContainsAny(element, ",[]{}?:") {
			return nil
		}
		list.Content = append(list.Content, node)
		column += utf8.RuneCountInString(element) + len(", ")
	}
	return list
}

func flatScalar(typed string, line, column int) *yaml.Node {
	isOdd := func(r rune) bool { return (r < ' ' || r > '~') && (r == utf8.RuneError || !unicode.IsPrint(r)) }
	if typed == "" || strings.ContainsFunc(typed, isOdd) {
		return nil
	}
	if quoted, isQuoted := strings.CutPrefix(typed, `"`); isQuoted {
		value, isClosed := strings.CutSuffix(quoted, `"`)
		if !isClosed || strings.ContainsAny(value, `"\`) {
			return nil
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Style: yaml.DoubleQuotedStyle, Value: value, Line: line, Column: column}
	}
	first, _ := utf8.DecodeRuneInString(typed)
	if last := typed[len(typed)-1]; !unicode.IsLetter(first) || last == ' ' || last == ':' ||
		strings.Contains(typed, ": ") || strings.Contains(typed, "#") {
		return nil
	}
	return plainScalar(typed, line, column)
}

func plainScalar(value string, line, column int) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: value, Line: line, Column: column}
	node.Tag = node.ShortTag() // a word such as "true" or "null" is no text
	return node
}
