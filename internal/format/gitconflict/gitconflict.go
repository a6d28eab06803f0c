// Package gitconflict reads a file in which git has left conflict markers.
package gitconflict

import (
	"bytes"
	"slices"
)

// A Conflict is one pair of markers, and the two versions between them.
type Conflict struct {
	Line         int // of the opening marker
	Start, End   int // offsets, with the markers
	ours, theirs []byte
}

// A File is a text and its conflicts.
type File struct {
	content   []byte
	Conflicts []Conflict
}

// Parse finds the conflicts in content, in any of git's styles.
func Parse(content []byte) File {
	file := File{content: content}
	if !bytes.Contains(content, []byte("<<<<<<<")) {
		return file
	}
	var open Conflict
	var part byte // the sign of the last marker, or 0 outside a conflict
	offset, number := 0, 0
	for line := range bytes.Lines(content) {
		number++
		switch sign := markerSign(line); {
		case sign == '<':
			open, part = Conflict{Line: number, Start: offset}, sign
		case sign == '|' && part == '<', sign == '=' && (part == '<' || part == '|'):
			part = sign
		case sign == '>' && part == '=':
			open.End, part = offset+len(line), 0
			file.Conflicts = append(file.Conflicts, open)
		case part == '<':
			open.ours = append(open.ours, line...)
		case part == '=':
			open.theirs = append(open.theirs, line...)
		}
		offset += len(line)
	}
	return file
}

// markerSign returns the sign that a line repeats, if it does so as a marker would.
func markerSign(line []byte) byte {
	rest := bytes.TrimLeft(line, string(line[:1]))
	if len(line)-len(rest) < 7 || len(rest) > 0 && rest[0] != ' ' && rest[0] != '\r' && rest[0] != '\n' {
		return 0
	}
	return line[0]
}

// Ours is the text with the first version of each conflict.
func (f File) Ours() []byte { return f.resolved(0) }

// Theirs is the text with the second version of each conflict.
func (f File) Theirs() []byte { return f.resolved(len(f.Conflicts)) }

// resolved takes their version in the first count conflicts, and ours in the rest.
func (f File) resolved(count int) []byte {
	text, from := []byte{}, 0
	for i, c := range f.Conflicts {
		version := c.ours
		if i < count {
			version = c.theirs
		}
		text, from = append(append(text, f.content[from:c.Start]...), version...), c.End
	}
	return append(text, f.content[from:]...)
}

// Disputed returns the line of a conflict in a part of the file, or 0 if both sides agree on
// that part, spacing aside. The function part takes it from a text without markers.
func (f File) Disputed(part func([]byte) ([]byte, error)) int {
	ours, err := part(f.Ours())
	if err != nil {
		return f.Conflicts[0].Line
	}
	agrees := func(count int) (same, readable bool) {
		other, err := part(f.resolved(count))
		return err == nil && slices.EqualFunc(bytes.Fields(ours), bytes.Fields(other), bytes.Equal), err == nil
	}
	if same, _ := agrees(len(f.Conflicts)); same {
		return 0
	}
	const maxTries = 50 // each reads the whole file
	for i, c := range f.Conflicts[:min(len(f.Conflicts), maxTries)] {
		if same, readable := agrees(i + 1); readable && !same {
			return c.Line
		}
	}
	return f.Conflicts[0].Line
}
