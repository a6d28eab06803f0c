package edits

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/spec"
)

// carryBlock takes each edit in a generated block to the source that the edited text came from.
func (c *carrier) carryBlock(conflict generators.Conflict) error {
	blocks := c.Project.Output.Blocks
	i := slices.IndexFunc(blocks, func(block *generators.Block) bool { return c.resolved(block.Path) == conflict.Path })
	if i < 0 {
		return errors.New("the source no longer has this block; move the text that you want out of it")
	}
	current, edited, err := c.versions(conflict, lock.Block)
	if err != nil {
		return err
	}
	parts, current := blocks[i].Parts, betweenMarkers(current)
	edits, start := udiff.Lines(current, betweenMarkers(edited)), 0
	for n, part := range parts {
		// A part reaches to the start of the next one.
		end, isLast := len(current), n == len(parts)-1
		if !isLast {
			end = min(start+len(part.Text), end)
			end += len(current[end:]) - len(strings.TrimLeft(current[end:], "\n"))
		}
		var own []udiff.Edit
		for ; len(edits) > 0 && edits[0].End <= end; edits = edits[1:] {
			// Between two parts, a whole new paragraph goes on with the first.
			if edits[0].Start == end && !isLast && (part.Item == nil || !strings.HasSuffix(edits[0].New, "\n\n")) {
				break
			}
			own = append(own, udiff.Edit{Start: edits[0].Start - start, End: edits[0].End - start, New: edits[0].New})
		}
		if len(edits) > 0 && edits[0].Start < end {
			return errors.New("one edit runs across the text of two sources; make it in them")
		}
		if err := c.carryPart(part.Item, current[start:end], own); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// betweenMarkers returns a block's text without its first and last lines.
func betweenMarkers(block string) string {
	_, inner, _ := strings.Cut(block, "\n")
	return tidy(inner[:strings.LastIndexByte(inner, '\n')+1])
}

func (c *carrier) carryPart(model *spec.Item, before string, edits []udiff.Edit) error {
	after, err := udiff.Apply(before, edits)
	if err != nil || tidy(before) == tidy(after) {
		return err
	}
	if model == nil {
		return fmt.Errorf("%w; write outside the block instead", errOurText)
	}
	item, err := c.sourceOf(model)
	if err != nil {
		return err
	}
	return item.setText(carryText(tidy(item.saved.Body), tidy(before), tidy(after), byWord))
}
