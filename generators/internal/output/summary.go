package output

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// Strict turns every widening and loss into an error. An overlap loses
// nothing, and cannot be helped.
func (o *Output) Strict() (problems schemas.Diagnostics) {
	for _, lost := range o.Losses {
		if lost.Class == loss.Widened || lost.Class == loss.Lost {
			problems.Add(schemas.Errorf(schemas.Position{File: lost.Source},
				"%s %s on %s: %s", lost.Kind, lost.Name, lost.Platform, lost.Detail))
		}
	}
	return problems.Sorted()
}

// Summary sums the losses up in a few lines. What was widened is named, a line
// for each platform; the rest is counted by kind and platform.
func (o *Output) Summary() []string {
	type group struct {
		class          loss.Class
		kind, platform string
	}
	groups := map[group][]*loss.Loss{}
	for i := range o.Losses {
		lost := &o.Losses[i]
		key := group{lost.Class, lost.Kind, lost.Platform}
		if known := groups[key]; lost.Class != loss.Changed && (known == nil || known[len(known)-1].Name != lost.Name) {
			groups[key] = append(known, lost)
		}
	}
	var lines []string
	counts := map[loss.Class]map[string][]string{loss.Lost: {}, loss.Overlap: {}}
	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b group) int {
		return cmp.Or(cmp.Compare(a.platform, b.platform), cmp.Compare(a.kind, b.kind))
	}) {
		if key.class == loss.Widened {
			lines = append(lines, widenedLine(groups[key]))
		} else {
			counts[key.class][key.kind] = append(counts[key.class][key.kind], fmt.Sprintf("%s %d", key.platform, len(groups[key])))
		}
	}
	for _, class := range []loss.Class{loss.Lost, loss.Overlap} {
		var parts []string
		for _, kind := range slices.Sorted(maps.Keys(counts[class])) {
			parts = append(parts, fmt.Sprintf("%s (%s)", plural(kind), strings.Join(counts[class][kind], ", ")))
		}
		if parts != nil {
			headings := map[loss.Class]string{loss.Lost: "lost in part: ", loss.Overlap: "found twice: "}
			lines = append(lines, headings[class]+strings.Join(parts, "; "))
		}
	}
	return lines
}

func plural(kind string) string {
	if kind == "mcp" {
		return "MCP servers"
	}
	return strings.TrimSuffix(kind, "s") + "s"
}

// widenedLine gives the longest detail among the losses, and names a few other items.
func widenedLine(losses []*loss.Loss) string {
	const named = 3
	worst := slices.MaxFunc(losses, func(a, b *loss.Loss) int { return len(a.Detail) - len(b.Detail) })
	line := fmt.Sprintf("widened on %s: %s %s %s", worst.Platform, worst.Kind, worst.Name, worst.Detail)
	var others []string
	for _, lost := range losses {
		if lost != worst && len(others) < named {
			others = append(others, lost.Name)
		}
	}
	if rest := len(losses) - 1 - len(others); rest > 0 {
		others = append(others, text.Count(rest, "other"))
	}
	if others != nil {
		line += " (likewise " + strings.Join(others, ", ") + ")"
	}
	return line
}
