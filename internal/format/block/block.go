// Package block finds, writes and removes our marked part of a text file that
// the team also edits, such as AGENTS.md.
package block

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

const (
	blockStart = "trellis-gen:begin"
	blockEnd   = "trellis-gen:end"
)

// comment wraps text as a comment line of the file.
func comment(file, text string) string {
	if path.Base(file) == ".gitignore" {
		return "# " + text + "\n"
	}
	return "<!-- " + text + " -->\n"
}

// Text is a block of these parts for a file, with its marker lines.
func Text(file string, parts []string) string {
	// A source that quotes a marker must not end the block.
	quoted := strings.NewReplacer(blockStart, "trellis-gen: begin", blockEnd, "trellis-gen: end")
	gap := "\n" // Markdown formatters want a blank line beside a comment
	if len(parts) == 0 || path.Base(file) == ".gitignore" {
		gap = ""
	}
	return comment(file, blockStart+" (generated from .trellis/; write your own text outside this block)") +
		gap + quoted.Replace(join(parts)) + gap + comment(file, blockEnd)
}

// join puts a blank line between the parts. Markdown would read a part that starts with a numbered
// or indented line as more of the list before it, so an empty comment ends that list.
func join(parts []string) string {
	var joined strings.Builder
	for i, part := range parts {
		if i > 0 {
			joined.WriteString("\n")
			if mayContinueList(part) {
				joined.WriteString("<!-- -->\n\n")
			}
		}
		joined.WriteString(part)
	}
	return joined.String()
}

func mayContinueList(part string) bool {
	part = strings.TrimLeft(part, "\n")
	rest := strings.TrimLeft(part, "0123456789")
	numbered := rest != part && (strings.HasPrefix(rest, ". ") || strings.HasPrefix(rest, ") "))
	return numbered || strings.HasPrefix(part, "  ") || strings.HasPrefix(part, "\t")
}

// A Span is where our block lies in a file, from the start of its first line
// to the end of its last. The zero Span is no block.
type Span struct{ Start, End, Line int }

// Find locates our block. Broken markers give a schemas.Diagnostics.
func Find(file string, content []byte) (Span, error) {
	var found Span
	if !bytes.Contains(content, []byte("trellis-gen:")) {
		return found, nil
	}
	opener, _, _ := strings.Cut(comment(file, "\x00"), "\x00")
	offset, number, open := 0, 0, false
	broken := func(message string) error {
		return schemas.Diagnostics{schemas.Errorf(schemas.Position{File: file, Line: number, Col: 1}, "%s", message).
			WithHint("keep one %s line and one %s line after it, or delete the whole block", blockStart, blockEnd)}
	}
	conflicted := hasConflictMarkers(content) // a merge may repeat either marker
	for line := range bytes.Lines(content) {
		number++
		bare := bytes.TrimPrefix(line, []byte("\ufeff"))
		switch {
		case bytes.HasPrefix(bare, []byte(opener+blockStart)):
			if found.Line != 0 && !conflicted {
				return Span{}, broken("a second generated block starts here")
			}
			open = true
			if found.Line == 0 {
				found = Span{Start: offset + len(line) - len(bare), Line: number}
			}
		case bytes.HasPrefix(bare, []byte(opener+blockEnd)):
			if found.Line == 0 || !open && !conflicted {
				return Span{}, broken("a generated block ends here, and none has started")
			}
			found.End, open = offset+len(line), false
		}
		offset += len(line)
	}
	if open {
		number = found.Line
		return Span{}, broken("this generated block never ends")
	}
	if conflicted && conflictCrosses(content, found) {
		number = found.Line
		return Span{}, broken("a merge conflict runs across the edge of this generated block")
	}
	return found, nil
}

// Remove returns a shared file as it was before we added our block.
func Remove(file string, content []byte) ([]byte, error) {
	at, err := Find(file, content)
	if err != nil || at.Line == 0 {
		return content, err
	}
	before, after := content[:at.Start], content[at.End:]
	newline := []byte(text.LineEnd(content[at.Start:]))
	// Undo what Put put between the team's text and ours.
	if len(after) == 0 && bytes.Equal(before, newline) {
		before = nil
	} else if len(after) == 0 && bytes.HasSuffix(before, append([]byte("\n"), newline...)) {
		before = before[:len(before)-len(newline)]
		if !bytes.HasSuffix(content, []byte("\n")) {
			before = bytes.TrimSuffix(before, newline)
		}
	}
	return slices.Concat(before, after), nil
}

// StartsFile reports whether a file begins as one that we created does.
// In a file of the team's, even an empty one, a blank line comes first.
func StartsFile(file string, content []byte) bool {
	at, _ := Find(file, content)
	return at.Line == 1 && at.Start == 0
}

// Put puts text at the Span, or else at the end. If the file has no final
// line end, none is added, so that removing the block restores the file exactly.
func Put(content []byte, at Span, inner string) []byte {
	newline := []byte(text.LineEnd(content[at.Start:]))
	block := bytes.ReplaceAll([]byte(inner), []byte("\n"), newline)
	bare := bytes.TrimPrefix(content, []byte("\ufeff"))
	unended := len(bare) > 0 && !bytes.HasSuffix(content, []byte("\n"))
	if unended && (at.Line == 0 || at.End == len(content)) {
		block = bytes.TrimSuffix(block, newline)
	}
	switch {
	case at.Line != 0:
		return slices.Concat(content[:at.Start], block, content[at.End:])
	case content == nil, len(content) > 0 && len(bare) == 0:
		return slices.Concat(content, block)
	case unended:
		return slices.Concat(content, newline, newline, block)
	}
	return slices.Concat(content, newline, block)
}

// Hash identifies a block with its marker lines, apart from the blank lines beside those.
func Hash(block []byte) string {
	opening, rest, _ := bytes.Cut(bytes.TrimRight(lock.WithLF(block), "\n"), []byte("\n"))
	closingAt := bytes.LastIndexByte(rest, '\n') + 1
	lines := [][]byte{opening, text.TrimBlankLines(rest[:closingAt]), rest[closingAt:]}
	return lock.Hash(bytes.Join(slices.DeleteFunc(lines, func(line []byte) bool { return len(line) == 0 }), []byte("\n")))
}
