package explain

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// maxDiffBytes bounds the files whose lines are compared.
const maxDiffBytes = 8 << 20

// Diff writes the changes to the project at root as a unified diff that is safe for a terminal.
func Diff(out io.Writer, root string, changes []generators.Change) error {
	home := fsx.HomeAt(root)
	diffOf := func(change generators.Change) *fileDiff {
		change.Path = home.Show(change.Path)
		return newFileDiff(change)
	}
	for len(changes) > 0 {
		count := batchLength(changes)
		for _, d := range parallel.Map(changes[:count], diffOf) {
			if d.err != nil {
				return d.err
			}
			if _, err := d.text.WriteTo(out); err != nil {
				return err
			}
			if d.text.Cap() <= maxReusedBytes {
				fileDiffs.Put(d)
			}
		}
		changes = changes[count:]
	}
	return nil
}

// batchLength is how many changes to compare at once, so that their diffs take little memory.
func batchLength(changes []generators.Change) (count int) {
	const batchBytes = 512 << 10
	for size := int64(0); size < batchBytes && count < len(changes); count++ {
		size += sizeOf(changes[count].Before) + sizeOf(changes[count].After)
	}
	return count
}

// DiffConflicts is Diff for what forcing the conflicts would do to whole files and blocks.
func DiffConflicts(out io.Writer, root string, conflicts []generators.Conflict) error {
	var forced []generators.Change
	for _, conflict := range conflicts {
		if conflict.Entry == "" {
			forced = append(forced, generators.Change{Path: conflict.Path, Before: conflict.Before, After: conflict.After})
		}
	}
	return Diff(out, root, forced)
}

func sizeOf(content fsx.Content) int64 {
	if content == nil {
		return 0
	}
	return content.Size()
}

// A fileDiff is the diff of one file, in a buffer that is reused.
type fileDiff struct {
	text bytes.Buffer
	err  error
}

// sides are reused sooner than a diff, which waits for the rest of its batch.
type sides struct{ before, after bytes.Buffer }

const maxReusedBytes = 64 << 10

var (
	fileDiffs = sync.Pool{New: func() any { return new(fileDiff) }}
	bothSides = sync.Pool{New: func() any { return new(sides) }}
)

func newFileDiff(change generators.Change) *fileDiff {
	d := fileDiffs.Get().(*fileDiff)
	d.write(change)
	if diff := d.text.Bytes(); !text.IsPrintable(diff) {
		safe := text.Printable(string(lock.WithLF(diff)))
		d.text.Reset()
		d.text.WriteString(safe)
	}
	return d
}

func (d *fileDiff) write(change generators.Change) {
	from, to := label("a/", change.Path, change.Before), label("b/", change.Path, change.After)
	if max(sizeOf(change.Before), sizeOf(change.After)) > maxDiffBytes {
		fmt.Fprintf(&d.text, "Large files %s and %s differ\n", from, to)
		return
	}
	both := bothSides.Get().(*sides)
	defer func() {
		if both.before.Cap()+both.after.Cap() <= maxReusedBytes {
			bothSides.Put(both)
		}
	}()
	if err := cmp.Or(fill(&both.before, change.Before), fill(&both.after, change.After)); err != nil {
		d.err = fmt.Errorf("reading %s: %w", change.Path, err)
		return
	}
	switch before, after := both.before.Bytes(), both.after.Bytes(); {
	case bytes.Equal(before, after):
		fmt.Fprintf(&d.text, "The mode or presence of %s differs\n", change.Path)
	case !utf8.Valid(before) || !utf8.Valid(after) || bytes.IndexByte(after, 0) >= 0:
		fmt.Fprintf(&d.text, "Binary files %s and %s differ\n", from, to)
	case len(before) == 0:
		d.writeAdded(from, to, after)
	default:
		d.text.WriteString(udiff.Unified(from, to, string(before), string(after)))
	}
}

// writeAdded is udiff.Unified for a new text, which has no lines to match. A first run has thousands.
func (d *fileDiff) writeAdded(from, to string, added []byte) {
	lines, endsLine := bytes.CutSuffix(added, []byte("\n"))
	span := "1"
	if count := bytes.Count(lines, []byte("\n")) + 1; count > 1 {
		span += "," + strconv.Itoa(count)
	}
	fmt.Fprintf(&d.text, "--- %s\n+++ %s\n@@ -0,0 +%s @@\n", from, to, span)
	for line := range bytes.Lines(added) {
		d.text.WriteByte('+')
		d.text.Write(line)
	}
	if !endsLine {
		d.text.WriteString("\n\\ No newline at end of file\n")
	}
}

func label(side, path string, content fsx.Content) string {
	if content == nil {
		return "/dev/null"
	}
	return side + path
}

func fill(buffer *bytes.Buffer, content fsx.Content) (err error) {
	if buffer.Reset(); content != nil {
		_, err = content.WriteTo(buffer)
	}
	return err
}
