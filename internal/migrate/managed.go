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
// tool's block or, if ownsBlock, ours. In that case the run must touch our block,
// since it will move into it. It also says what else stays outside our block.
func teamText(content string, ownsBlock bool) (longest block.Span, others []string) {
	runs, ours, others := splitAtBlocks(content, ownsBlock)
	for _, run := range runs {
		between := content[min(run.End, ours.End):max(min(run.End, ours.End), run.Start, ours.Start)]
		if (!ownsBlock || strings.TrimSpace(between) == "") && run.End-run.Start > longest.End-longest.Start {
			longest = run
		}
	}
	for _, run := range runs {
		if run != longest {
			others = append(others, fmt.Sprintf("line %d: another tool's block parts this text from what is imported", run.Line))
		}
	}
	return longest, others
}

// splitAtBlocks returns the runs of text between blocks, our block, and a line on each other one.
func splitAtBlocks(content string, ownsBlock bool) (runs []block.Span, ours block.Span, others []string) {
	bare := strings.TrimPrefix(content, "\ufeff")
	lines, offset, inRun := slices.Collect(strings.Lines(bare)), len(content)-len(bare), false
	for i := 0; i < len(lines); {
		length := blockLength(lines[i:], i == 0, ownsBlock)
		span := block.Span{Start: offset, End: offset + len(strings.Join(lines[i:i+max(length, 1)], "")), Line: i + 1}
		switch line := strings.TrimSpace(lines[i]); {
		case length > 0 && strings.HasPrefix(line, ourMarker):
			ours, inRun = span, false
		case length > 0:
			if inRun = false; line != "---" {
				others = append(others, fmt.Sprintf("line %d: the block %s is another tool's", i+1, text.Shorten(line, 60)))
			}
		case line == "":
		case inRun:
			runs[len(runs)-1].End = span.End
		default:
			runs, inRun = append(runs, span), true
		}
		i, offset = i+max(length, 1), span.End
	}
	return runs, ours, others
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
