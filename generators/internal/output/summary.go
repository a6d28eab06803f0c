package output

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Accept marks the losses that the config lists, and warns of an entry that matches none.
func (o *Output) Accept(config spec.Config) (warnings schemas.Diagnostics) {
	if len(config.Accept) == 0 {
		return nil
	}
	used := map[string]bool{}
	for _, entry := range config.Accept {
		used[entry] = false
	}
	var choices []string
	for i := range o.Losses {
		lost := &o.Losses[i]
		if lost.Class == loss.Changed {
			continue
		}
		for _, entry := range []string{lost.Platform, spec.AcceptEntry(lost.Platform + "/" + lost.Name)} {
			if _, listed := used[entry]; listed {
				used[entry], lost.Accepted = true, true
			}
			choices = append(choices, entry)
		}
	}
	for i, entry := range config.Accept {
		if used[entry] {
			continue
		}
		warning := schemas.Warnf(config.Document.At("accept", strconv.Itoa(i)), "accept: %q matches no loss", entry).
			WithHint("remove it")
		if nearest := schemas.Nearest(entry, choices); nearest != "" {
			warning = warning.WithHint("did you mean %q?", nearest)
		}
		warnings.Add(warning)
	}
	return warnings
}

// Strict turns every widening and loss that is not accepted into an error. An
// overlap loses nothing, and cannot be helped.
func (o *Output) Strict() (problems schemas.Diagnostics) {
	for _, lost := range o.Losses {
		if (lost.Class == loss.Widened || lost.Class == loss.Lost) && !lost.Accepted {
			problem := schemas.Errorf(schemas.Position{File: lost.Source},
				"%s %s on %s: %s", lost.Kind, lost.Name, lost.Platform, lost.Detail)
			accept := fmt.Sprintf("add %q to `accept` in the config", lost.Platform+"/"+lost.Name)
			if lost.Fix != "" {
				accept = lost.Fix + ", or " + accept
			}
			problems.Add(problem.WithHint("%s", accept))
		}
	}
	return problems.Sorted()
}

// maxSummaryLines bounds the summary. What was widened is never left out.
const maxSummaryLines = 10

// Summary gives a sentence for each group of like losses that are not accepted, the widenings first.
func (o *Output) Summary() (lines []string) {
	groups := o.likeLosses()
	for i, group := range groups {
		if i >= maxSummaryLines && group[0].Class != loss.Widened {
			return append(lines, fmt.Sprintf("and %s of loss", text.Count(len(groups)-i, "more kind")))
		}
		lines = append(lines, summarize(group))
	}
	return lines
}

// Unaccepted returns a loss that the summary covers, or nil.
func (o *Output) Unaccepted() *loss.Loss {
	i := slices.IndexFunc(o.Losses, func(lost loss.Loss) bool { return lost.Class != loss.Changed && !lost.Accepted })
	if i < 0 {
		return nil
	}
	return &o.Losses[i]
}

func (o *Output) likeLosses() (groups [][]*loss.Loss) {
	type likeness struct {
		class                 loss.Class
		kind, cause, platform string
	}
	position := map[likeness]int{}
	for i := range o.Losses {
		lost := &o.Losses[i]
		if lost.Class == loss.Changed || lost.Accepted {
			continue
		}
		key := likeness{class: lost.Class, kind: lost.Kind, cause: lost.Cause}
		if lost.Class == loss.Widened || lost.Class == loss.Lost && lost.Cause == "" {
			key.platform = lost.Platform
		}
		if _, known := position[key]; !known {
			position[key], groups = len(groups), append(groups, nil)
		}
		groups[position[key]] = append(groups[position[key]], lost)
	}
	order := []loss.Class{loss.Widened, loss.Lost, loss.Overlap}
	slices.SortStableFunc(groups, func(a, b []*loss.Loss) int {
		return cmp.Compare(slices.Index(order, a[0].Class), slices.Index(order, b[0].Class))
	})
	return groups
}

// summarize tells one loss of a group in full, and names a few of the other items and their platforms.
func summarize(group []*loss.Loss) string {
	const named = 3
	shown := group[0]
	if shown.Class == loss.Widened { // the longest names the most tools
		shown = slices.MaxFunc(group, func(a, b *loss.Loss) int { return len(a.Detail) - len(b.Detail) })
	}
	var platforms, elsewhere, others []string
	met := map[string]bool{shown.Name: true}
	for _, lost := range group {
		if lost.Name == shown.Name && lost.Detail == shown.Detail {
			platforms = text.AppendNew(platforms, lost.Platform)
		}
		elsewhere = text.AppendNew(elsewhere, lost.Platform)
		if !met[lost.Name] {
			met[lost.Name], others = true, append(others, lost.Name)
		}
	}
	if len(others) > named {
		others = append(others[:named], text.Count(len(others)-named, "other"))
	}
	elsewhere = slices.DeleteFunc(elsewhere, func(name string) bool { return slices.Contains(platforms, name) })
	if len(elsewhere) > 0 {
		slices.Sort(elsewhere)
		others = append(others, "on "+strings.Join(elsewhere, ", "))
	}
	slices.Sort(platforms)
	line := fmt.Sprintf("%s on %s: %s", shown.Class, strings.Join(platforms, ", "), shown.Sentence())
	if others != nil {
		line += " (likewise " + strings.Join(others, ", ") + ")"
	}
	return line
}
