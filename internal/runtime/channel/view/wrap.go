package view

import (
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// wrap breaks each line of s to fit so many columns: at a space, or else
// wherever the line is full.
func wrap(s string, columns int) string {
	var wrapped strings.Builder
	for row := range strings.Lines(s) {
		for {
			end, next := breakPoint(row, columns)
			wrapped.WriteString(row[:end])
			if row = row[next:]; row == "" {
				break
			}
			wrapped.WriteByte('\n')
		}
	}
	return wrapped.String()
}

// breakPoint returns where the part of a line that fits ends, and where the rest begins.
func breakPoint(row string, columns int) (end, next int) {
	used, space, begun := 0, 0, false
	for i, r := range row {
		if r == ' ' && begun {
			space = i
		}
		begun = begun || r != ' '
		switch used += columnsOf(r); {
		case used <= columns || i == 0:
		case space > 0 && columnsOf(r) == 1: // wide scripts break anywhere
			return space, space + 1
		default:
			return i, i
		}
	}
	return len(row), len(row)
}

func columnsOf(r rune) int {
	const longestTab = 8
	switch kind := width.LookupRune(r).Kind(); {
	case r == '\t':
		return longestTab
	case r == '\n' || unicode.Is(unicode.Mn, r):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Width is how many columns of a terminal a line takes.
func Width(line string) (columns int) {
	for _, r := range line {
		columns += columnsOf(r)
	}
	return columns
}

// Clip cuts a line to so many columns, and ends a cut one with "…".
func Clip(line string, columns int) string {
	if Width(line) <= columns {
		return line
	}
	used := 0
	for i, r := range line {
		if used += columnsOf(r); used >= columns {
			return line[:i] + "…"
		}
	}
	return line
}
