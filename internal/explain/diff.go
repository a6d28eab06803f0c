package explain

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// maxDiffBytes bounds the files whose lines are compared.
const maxDiffBytes = 8 << 20

// Diff writes the changes to the project at root as a unified diff that is safe for a terminal.
func Diff(out io.Writer, root string, changes []generators.Change) error {
	type result struct {
		diff string
		err  error
	}
	for len(changes) > 0 {
		count := batchLength(changes)
		for _, done := range parallel.Map(changes[:count], func(change generators.Change) result {
			change.Path = fsx.HomeAt(root).Show(change.Path)
			diff, err := diffOf(change)
			return result{diff, err}
		}) {
			if done.err != nil {
				return done.err
			}
			if _, err := io.WriteString(out, done.diff); err != nil {
				return err
			}
		}
		changes = changes[count:]
	}
	return nil
}

// batchLength is how many changes to compare at once, so that their diffs take little memory.
func batchLength(changes []generators.Change) (count int) {
	const batchBytes = 1 << 20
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

func diffOf(change generators.Change) (string, error) {
	names := []string{"a/" + change.Path, "b/" + change.Path}
	for i, content := range []fsx.Content{change.Before, change.After} {
		if content == nil {
			names[i] = "/dev/null"
		}
	}
	if max(sizeOf(change.Before), sizeOf(change.After)) > maxDiffBytes {
		return text.Printable(fmt.Sprintf("Large files %s and %s differ\n", names[0], names[1])), nil
	}
	before, beforeErr := fsx.ReadAll(change.Before)
	after, afterErr := fsx.ReadAll(change.After)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return "", fmt.Errorf("reading %s: %w", change.Path, err)
	}
	diff := fmt.Sprintf("Binary files %s and %s differ\n", names[0], names[1])
	if bytes.Equal(before, after) {
		diff = fmt.Sprintf("The mode or presence of %s differs\n", change.Path)
	} else if utf8.Valid(before) && utf8.Valid(after) && !slices.Contains(after, 0) {
		diff = udiff.Unified(names[0], names[1], string(before), string(after))
	}
	return text.Printable(strings.ReplaceAll(diff, "\r\n", "\n")), nil
}
