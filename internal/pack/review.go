package pack

import (
	"bufio"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// review warns of what a person reading the pack could overlook: invisible characters, and
// paths that will not work.
func review(pack trellisdir.Source, files []blob) schemas.Diagnostics {
	return slices.Concat(parallel.Map(files, func(b blob) (findings schemas.Diagnostics) {
		if isLicence(b.path) {
			return nil // no model reads it
		}
		name := pack.Dir + "/" + b.path
		file, err := pack.FS.Open(b.path)
		if err != nil {
			return schemas.Diagnostics{trellisdir.ReadError(name, err)}
		}
		defer file.Close()
		found := scan(file, name)
		if found.invisible > 0 {
			amount := text.Count(found.invisible, "invisible character")
			findings.Add(schemas.Warnf(found.firstAt, "this file has %s, the first being %U", amount, found.first).
				WithHint("a model reads what you cannot see here"))
		}
		if found.pluginRootAt.Line > 0 && slices.Contains([]string{".md", ".tmpl"}, strings.ToLower(path.Ext(name))) {
			findings.Add(schemas.Warnf(found.pluginRootAt,
				"%s is set only for an installed Claude plugin, so this path leads nowhere", pluginRoot))
		}
		return findings
	})...)
}

// pluginRoot has its first letter only once, which makes it simple to match as it comes.
const pluginRoot = "CLAUDE_PLUGIN_ROOT"

// oddities are what scan finds in a text.
type oddities struct {
	// invisible counts the characters that draw nothing and are not ordinary writing.
	invisible             int
	first                 rune
	firstAt, pluginRootAt schemas.Position
}

// scan reads a file a character at a time. It finds nothing in one that is not text.
func scan(file io.Reader, name string) (found oddities) {
	in := bufio.NewReader(transform.NewReader(file, textunicode.BOMOverride(transform.Nop)))
	at, matched := schemas.FileStart(name), 0
	for previous := rune(0); ; {
		r, size, err := in.ReadRune()
		if errors.Is(err, io.EOF) {
			return found
		} else if err != nil || r == 0 || r == utf8.RuneError && size == 1 {
			return oddities{}
		}
		if drawsNothing(r) && !shapesPrevious(r, previous) {
			if found.invisible++; found.invisible == 1 {
				found.first, found.firstAt = r, at
			}
		}
		if matched < len(pluginRoot) {
			if r != rune(pluginRoot[matched]) {
				matched = 0
			}
			if r == rune(pluginRoot[matched]) {
				matched++
			}
			if matched == len(pluginRoot) {
				found.pluginRootAt = schemas.Position{File: name, Line: at.Line, Col: at.Col + 1 - matched}
			}
		}
		if r == '\r' || r == '\n' && previous != '\r' {
			at.Line, at.Col = at.Line+1, 1
		} else if r != '\n' {
			at.Col++
		}
		previous = r
	}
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
