package migrate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// Other tools keep blocks of their own in instruction files, and replace them
// when they run. Such a block must stay outside ours, or that would be a hand edit.

const ourMarker = "<!-- trellis-gen:"

func withoutMarkers(content string) string {
	return strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(content)), func(line string) bool {
		return strings.HasPrefix(line, ourMarker)
	}), "")
}

// The lines that open and close a tool's block: comments that say so, or tags with a tool's name.
var (
	opensBlock  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^<!--(?:.*[\W_])?(?:start|begin)[\W_]`) })
	closesBlock = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^<!--(?:\s*/|(?:.*[\W_])?(?:end|stop)[\W_])`)
	})
	toolTag = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^<(\w+(?:-\w+){2,})>$`) })
)

// teamText finds the longest run of lines that the team wrote: not a header, another
// tool's block or, if ownsBlock, ours. It also says what else stays outside our block.
func teamText(content string, ownsBlock bool) (longest block.Span, others []string) {
	lines := slices.Collect(strings.Lines(strings.TrimPrefix(content, "\ufeff")))
	offset := len(content) - len(strings.TrimPrefix(content, "\ufeff"))
	var runs []block.Span
	run := block.Span{}
	for i := 0; i < len(lines); {
		length := blockLength(lines[i:], i == 0, ownsBlock)
		size := len(strings.Join(lines[i:i+max(length, 1)], ""))
		switch line := strings.TrimSpace(lines[i]); {
		case length > 0:
			if run = (block.Span{}); line != "---" && !strings.HasPrefix(line, ourMarker) {
				others = append(others, fmt.Sprintf("line %d: the block %s is another tool's", i+1, text.Shorten(line, 60)))
			}
		case line == "":
		case run.Line == 0:
			run = block.Span{Start: offset, End: offset + size, Line: i + 1}
			runs = append(runs, run)
		default:
			runs[len(runs)-1].End = offset + size
		}
		i, offset = i+max(length, 1), offset+size
	}
	if runs == nil {
		return longest, others
	}
	longest = slices.MaxFunc(runs, func(a, b block.Span) int { return (a.End - a.Start) - (b.End - b.Start) })
	for _, run := range runs {
		if run != longest {
			others = append(others, fmt.Sprintf("line %d: a block parts this text from the longer one, which is imported", run.Line))
		}
	}
	return longest, others
}

// blockLength counts the lines of a block that starts with the first one, or is 0.
func blockLength(lines []string, atTop, ownsBlock bool) int {
	first := strings.TrimSpace(lines[0])
	var closes func(line string) bool
	switch {
	case atTop && first == "---":
		closes = func(line string) bool { return line == "---" }
	case !strings.HasPrefix(first, "<"), strings.Contains(first, "prettier-ignore"):
		return 0
	case strings.HasPrefix(first, ourMarker):
		closes = func(line string) bool { return ownsBlock && strings.HasPrefix(line, ourMarker) }
	case opensBlock().MatchString(first):
		closes = closesBlock().MatchString
	case toolTag().MatchString(first):
		closes = func(line string) bool { return line == "</"+first[1:] }
	default:
		return 0
	}
	if end := slices.IndexFunc(lines[1:], func(line string) bool { return closes(strings.TrimSpace(line)) }); end >= 0 {
		return end + 2
	}
	return 0
}
