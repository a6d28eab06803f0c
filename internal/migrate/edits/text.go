package edits

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/aymanbagabas/go-udiff"
)

// A differ returns the edits that turn one text into another, in order.
type differ func(before, after string) []udiff.Edit

// carryText makes in source the edit that turned before into after. Before is a client's
// version of source, which may spell some things differently: placeholders, links and
// escapes. Those get the source's spelling back, unless the edit touches them.
func carryText(source, before, after string, diff differ) string {
	edits, respellings := diff(before, after), diff(before, source)
	var out strings.Builder
	done := 0
	apply := func(edit udiff.Edit) {
		out.WriteString(before[done:edit.Start] + edit.New)
		done = edit.End
	}
	moved := respelledLines(before, source)
	for _, edit := range edits {
		for ; len(respellings) > 0 && respellings[0].Start < edit.End; respellings = respellings[1:] {
			if respellings[0].End <= edit.Start && respellings[0].Start >= done {
				apply(respellings[0])
			}
		}
		lines := slices.Collect(strings.Lines(edit.New))
		for i, line := range lines {
			if original, ok := moved[line]; ok {
				lines[i] = original
			}
		}
		edit.New = strings.Join(lines, "")
		apply(edit)
	}
	for _, respelling := range respellings {
		apply(respelling)
	}
	return out.String() + before[done:]
}

// respelledLines gives the source's version of each line that the client has differently.
func respelledLines(before, source string) map[string]string {
	lines := map[string]string{}
	for _, edit := range byLine(before, source) {
		if strings.Count(edit.New, "\n") == 1 {
			lines[before[edit.Start:edit.End]] = edit.New
		}
	}
	return lines
}

// byLine is udiff.Lines, but a change of n lines into n others becomes n edits of one line each.
func byLine(before, after string) (edits []udiff.Edit) {
	for _, edit := range udiff.Lines(before, after) {
		old, replacement := slices.Collect(strings.Lines(before[edit.Start:edit.End])), slices.Collect(strings.Lines(edit.New))
		if len(old) != len(replacement) {
			edits = append(edits, edit)
			continue
		}
		for i, line := range old {
			edits = append(edits, udiff.Edit{Start: edit.Start, End: edit.Start + len(line), New: replacement[i]})
			edit.Start += len(line)
		}
	}
	return edits
}

// word matches a word, or any other character.
var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\w+|.`) })

// byWord narrows the edit of each line down to the words and signs that differ.
func byWord(before, after string) (edits []udiff.Edit) {
	// udiff compares lines, so each word is quoted and put on a line of its own.
	asLines := func(words []string) string {
		var lines []byte
		for _, w := range words {
			lines = append(strconv.AppendQuote(lines, w), '\n')
		}
		return string(lines)
	}
	fromLines := func(lines string) string {
		var words strings.Builder
		for line := range strings.Lines(lines) {
			w, _ := strconv.Unquote(strings.TrimSuffix(line, "\n")) // asLines quoted it
			words.WriteString(w)
		}
		return words.String()
	}
	for _, line := range byLine(before, after) {
		old := asLines(word().FindAllString(before[line.Start:line.End], -1))
		at, done := line.Start, 0
		for _, edit := range udiff.Lines(old, asLines(word().FindAllString(line.New, -1))) {
			start := at + len(fromLines(old[done:edit.Start]))
			at, done = start+len(fromLines(old[edit.Start:edit.End])), edit.End
			edits = append(edits, udiff.Edit{Start: start, End: at, New: fromLines(edit.New)})
		}
	}
	return edits
}

// tidy drops the blank lines around a text, and ends it with a line end.
func tidy(text string) string {
	if text = strings.TrimRight(text, " \t\n"); text == "" {
		return ""
	}
	firstWord := len(text) - len(strings.TrimLeft(text, " \t\n"))
	return text[strings.LastIndexByte(text[:firstWord], '\n')+1:] + "\n"
}

// mergeTexts joins two changes of a source's text.
func mergeTexts(source, base, one, other string) (string, error) {
	merged, ok := udiff.Merge(udiff.Lines(base, one), udiff.Lines(base, other))
	if !ok {
		return "", fmt.Errorf("%s has another change in the same lines; make the edit there", source)
	}
	return udiff.Apply(base, merged)
}
