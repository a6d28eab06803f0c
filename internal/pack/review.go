package pack

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// review warns of what a person reading the pack could overlook: invisible characters, and
// paths that will not work.
func review(dir string, files []blob) (findings schemas.Diagnostics) {
	for _, file := range files {
		source, err := text.Decode(file.content)
		if err != nil || isLicence(file.path) {
			continue // no model reads it as text
		}
		at := func(offset int) schemas.Position {
			line := source[strings.LastIndexByte(source[:offset], '\n')+1 : offset]
			number := strings.Count(source[:offset], "\n") + 1
			return schemas.Position{File: dir + "/" + file.path, Line: number, Col: utf8.RuneCountInString(line) + 1}
		}
		if offset, count := invisible(source); count > 0 {
			first, _ := utf8.DecodeRuneInString(source[offset:])
			amount := text.Count(count, "invisible character")
			findings.Add(schemas.Warnf(at(offset), "this file has %s, the first being %U", amount, first).
				WithHint("a model reads what you cannot see here"))
		}
		if !slices.Contains([]string{".md", ".tmpl"}, strings.ToLower(path.Ext(file.path))) {
			continue
		}
		if bytes.Contains(file.content, []byte(pluginRoot)) {
			place := at(max(0, strings.Index(source, pluginRoot)))
			findings.Add(schemas.Warnf(place, "%s is set only for an installed Claude plugin, so this path leads nowhere",
				pluginRoot))
		}
	}
	return findings
}

const pluginRoot = "CLAUDE_PLUGIN_ROOT"

// invisible counts the characters that draw nothing and are not ordinary writing, and locates
// the first.
func invisible(source string) (first, count int) {
	var previous rune
	for offset, r := range source {
		if drawsNothing(r) && !shapesPrevious(r, previous) {
			if count++; count == 1 {
				first = offset
			}
		}
		previous = r
	}
	return first, count
}

func drawsNothing(r rune) bool {
	if unicode.IsControl(r) && !unicode.IsSpace(r) {
		return true
	}
	return r > unicode.MaxASCII && unicode.In(r, unicode.Cf, unicode.Variation_Selector,
		unicode.Other_Default_Ignorable_Code_Point)
}

// shapesPrevious reports whether r is one joiner or variation selector after an
// emoji or a non-Latin letter, which is how those are ordinarily written.
func shapesPrevious(r, previous rune) bool {
	const nonJoiner, joiner, textStyle, emojiStyle = '\u200c', '\u200d', '\ufe0e', '\ufe0f'
	if r == emojiStyle && strings.ContainsRune("0123456789#*©®", previous) {
		return true
	}
	isShaper := r == nonJoiner || r == joiner || r == textStyle || r == emojiStyle
	takesShaper := previous > unicode.MaxLatin1 && unicode.In(previous, unicode.L, unicode.M, unicode.S, unicode.P)
	return isShaper && takesShaper && r != previous
}
