package hook

import (
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// searches describes a call of a client's search tool. Those are built on ripgrep:
// they go into hidden files, and into ignored ones only where a glob matches.
func (t *ToolCall) searches() []shell.Search {
	input := fields{values: t.Input}
	if mode := input.text("output_mode"); mode != "" && mode != "content" || isSet(input.value("names_only")) {
		return nil
	}
	words := []string{"rg", "-n", "--hidden"}
	if isSet(input.value("no_ignore")) {
		words = append(words, "--no-ignore")
	}
	if fileType := input.text("type"); fileType != "" {
		words = append(words, "-t", fileType)
	}
	for _, glob := range listIn(input.value("glob")) {
		words = append(words, "-g", glob)
	}
	patterns, isList := input.value("pattern").([]any)
	if !isList {
		patterns = []any{input.text("pattern")}
	}
	for _, pattern := range patterns {
		words = append(words, "-e", fmt.Sprint(pattern))
	}
	words = append(words, t.Reads...)
	commands, err := shell.Parse(text.ShellWords(words...), t.Dir)
	if err != nil {
		return nil // only a pattern that is no text, which the tool refuses too
	}
	return commands[0].Searches
}

// listIn reads one glob or address, several with spaces or commas between them, or a list of either.
// An address may be the `url` of an object.
func listIn(value any) (items []string) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			items = append(items, listIn(element)...)
		}
	case object:
		items = listIn(value["url"])
	case string:
		for item := range strings.FieldsSeq(value) {
			if strings.Contains(item, "{") {
				items = append(items, item)
			} else {
				items = append(items, text.SplitList(item)...)
			}
		}
	}
	return items
}
