package migrate

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A trial is one draft, rendered and compared with what the team has. Each fault
// that it finds changes a candidate for good, so the drafts come to an end.
type trial struct {
	*importer
	// planned is nil if the draft does not load, and plan if its outputs cannot be written.
	planned *generators.Project
	plan    *generators.Plan
	// failed is true once the draft is known to need another.
	failed bool
}

// prove drafts the source until generating it takes nothing away. Most repositories need one to three drafts.
func (im *importer) prove() error {
	writes, imported, takeover, notes := im.writes, im.Imported, im.takeover, im.Differences
	for {
		im.writes, im.Imported, im.Differences, im.preview = maps.Clone(writes), maps.Clone(imported), slices.Clip(notes), nil
		im.takeover.Adopt, im.takeover.Force = slices.Clip(takeover.Adopt), slices.Clip(takeover.Force)
		if err := im.draft(); err != nil {
			return err
		}
		if im.Project == nil && len(im.writes) == 0 {
			return nil
		}
		t := &trial{importer: im}
		outcome, err := im.Preview()
		if outcome != nil {
			t.planned, t.plan = outcome.Project, outcome.Plan
		}
		if err != nil {
			if t.answer(err); !t.failed {
				return err
			}
			continue
		}
		t.compareItems()
		t.compareSettings()
		t.avoidConflicts()
		if t.compareInstructions(); t.failed {
			continue
		}
		if t.compareViews(); !t.failed {
			t.claimEntries()
			return nil
		}
	}
}

func (t *trial) leave(c *candidate, why string) {
	if c != nil && !c.left {
		t.importer.leave(c, why)
		t.failed = true
	}
}

// withhold keeps a candidate from some platforms. If that was tried already, it is left.
func (t *trial) withhold(c *candidate, platforms []string, why string) {
	if c == nil || c.left {
		return
	}
	without := text.AppendNew(slices.Clone(c.without), platforms...)
	switch {
	case len(without) > len(c.without):
		c.without, c.withheldIn, t.failed = without, t, true
	case c.withheldIn != t:
		t.leave(c, why)
	}
}

// candidateOf returns what a new source file was made from, or nil.
func (t *trial) candidateOf(source string) *candidate { return t.drafted[strings.ToLower(source)] }

// answer responds to a draft that does not load, or whose outputs cannot be written.
func (t *trial) answer(err error) {
	problems, _ := errors.AsType[schemas.Diagnostics](err)
	for _, problem := range problems {
		switch {
		case problem.Severity != schemas.Error:
		case t.planned != nil:
			t.avoid(problem.File, problem.File+": "+problem.Message)
		case t.setAside(problem):
		default:
			problem.Line = 0 // it is a line of the draft
			t.leave(t.candidateOf(problem.File), Reason(schemas.Diagnostics{problem}))
		}
	}
}

// setAside takes a header key that the source refuses out of a draft. An override
// then gives it back to its own client. If it may be meant as a limit, no other client gets the item.
func (t *trial) setAside(problem schemas.Diagnostic) bool {
	v := t.items.versions[problem.File]
	if v == nil || v.saved || v.copies == nil || v.copies[0].Kind == spec.KindSkill {
		return false
	}
	c := v.copies[0]
	data, _ := t.ReadSource(problem.File) // it is planned
	key := keyAt(string(data), problem.Line)
	if !c.source.Has(key) || !c.Page.Has(key) {
		return c.setAsideIn == t // the same key again
	}
	c.source.Remove(key)
	c.unshared = c.unshared || c.Kind != spec.KindCommand
	c.kept, c.setAsideIn, t.failed = true, t, true
	return true
}

// keyAt returns the top-level key to which a line of a header belongs.
func keyAt(source string, line int) string {
	lines := strings.SplitN(source, "\n", line+1)
	for _, text := range slices.Backward(lines[:min(line, len(lines))]) {
		if key, _, isEntry := strings.Cut(text, ":"); isEntry && !strings.ContainsAny(key, " \t") {
			return key
		}
	}
	return ""
}

// avoid keeps what is new from being written to a path, or below it.
func (t *trial) avoid(path, why string) {
	isThere := func(output string) bool {
		return strings.HasPrefix(output+"/", path+"/") || strings.HasPrefix(t.resolved(output)+"/", path+"/")
	}
	output := t.planned.Output
	for _, file := range output.Files {
		if file.Item != nil && t.candidateOf(file.Item.Source) != nil && isThere(file.Path) {
			t.withhold(t.candidateOf(file.Item.Source), file.Platforms, why)
		}
	}
	for _, ours := range output.Blocks {
		if isThere(ours.Path) {
			for _, f := range t.folders {
				if f.path == "" || strings.HasPrefix(ours.Path, f.path+"/") {
					t.avoidBlock(f.path, ours.Path, why)
				}
			}
		}
	}
	for _, m := range output.Merges {
		if isThere(m.Path) {
			t.avoidSettings(m, why)
			t.avoidFolderSettings(m.Path, why)
		}
	}
}

// avoidConflicts responds to files of the team's that are in the way of an output.
func (t *trial) avoidConflicts() {
	if t.failed { // a copy that is not in its place yet is in its own way
		return
	}
	for _, conflict := range t.plan.Conflicts {
		if conflict.Entry == "" && !conflict.Edited {
			t.avoid(conflict.Path, "it would be written to "+conflict.Path+", which stays yours")
		}
	}
}

// compareItems adjusts each copy that generating would change or remove.
func (t *trial) compareItems() {
	changes := map[string]*generators.Change{}
	for i, change := range t.plan.Changes {
		changes[change.Path] = &t.plan.Changes[i]
	}
	warned := map[string]bool{}
	for _, warning := range t.planned.Warnings {
		warned[warning.File] = true
	}
	// Our hook enforces a limit that we read from the file, which may be narrower than the client's reading.
	changedFor := map[[2]string]bool{}
	for _, lost := range t.planned.Output.Losses {
		if lost.Class == generators.Changed && lost.Kind == string(spec.KindAgent) {
			changedFor[[2]string{lost.Source, lost.Platform}] = true
		}
	}
	for file, v := range t.items.versions {
		for _, c := range v.copies {
			switch i := slices.IndexFunc(c.files, func(name string) bool { return changes[name] != nil }); {
			case i >= 0:
				t.adjust(v, c, changes[c.files[i]])
			case warned[file] && !v.saved && !c.kept && c == v.copies[0]: // a header with a place is not ours to find fault with
				c.kept, t.failed = true, true
			case !c.InSourceFormat() && changedFor[[2]string{file, c.Platform.Name}] && !v.saved:
				t.restateLimit(c)
			}
		}
	}
}

// adjust takes the next step towards a source that gives a copy back as it is.
func (t *trial) adjust(v *version, c *clientCopy, change *generators.Change) {
	t.failed = true
	if !c.kept && (!v.saved || change.Action == generators.Remove) {
		c.kept = true
		return
	}
	why := "generating would not write it there"
	if change.Action != generators.Remove {
		why = "generating would change " + change.Path
	}
	after, _ := fsx.ReadAll(change.After) // planning has laid it out once
	rendered, err := document.ParseNative(c.Kind, c.Target, c.Path, after)
	if err == nil && change.After != nil && change.Path == c.Real {
		why = "generating would change its header"
		if !sameText(rendered.Body, c.Page.Body) {
			why = "generating would change its text, which has syntax that the source reads otherwise"
		}
		if c.Target != nil && !v.saved && c.addOverrides(differences(c.Page, rendered)) {
			return
		}
	}
	if (v.saved || c != v.copies[0]) && !c.alone {
		c.alone, c.overrides = true, nil
		return
	}
	t.leave(&c.candidate, why)
}

// addOverrides reports whether any of them is new.
func (c *clientCopy) addOverrides(overrides spec.Fields) (added bool) {
	for _, field := range overrides {
		if c.overrides.Index(field.Key) < 0 {
			c.overrides, added = append(c.overrides, field), true
		}
	}
	return added
}

// restateLimit gives an agent's own client its limit in its own words, and so takes it from our hook.
func (t *trial) restateLimit(c *clientCopy) {
	for _, field := range c.Target.Fields {
		value := c.Page.Get(field.Key)
		if field.Limits() && value != nil && (c.addOverrides(spec.Fields{{Key: field.Key, Value: value}}) || !c.kept) {
			c.kept, t.failed = true, true
		}
	}
}

// compareInstructions puts each rendered block around the team's text, if it holds that text unchanged.
func (t *trial) compareInstructions() {
	blocks := t.planned.Output.Blocks
	for _, next := range t.texts {
		for _, file := range next.files {
			i := slices.IndexFunc(blocks, func(ours *generators.Block) bool { return ours.Path == file.Real })
			switch {
			case next.left:
			case i < 0 || !strings.Contains(blocks[i].Text(), next.text):
				t.leave(&next.candidate, "generating would change its text")
			case t.movesToOthers(&next.candidate, file.Real):
				why := "a new instruction file would hide " + file.Path + ", and show its text to other clients"
				t.withhold(&next.candidate, t.newReadersBeside(next), why)
			case !t.owns(file.Real, lock.Block):
				t.writes[file.Real].Content = fsx.Bytes(block.Put([]byte(file.Content), file.at, blocks[i].Text()))
			}
		}
	}
}

// newReadersBeside returns the clients that would gain a text in a file that its readers also get it from.
func (t *trial) newReadersBeside(next *instruction) (names []string) {
	isReader := func(name string) bool { return slices.Contains(next.readers, name) }
	for _, placed := range t.planned.Output.Placements {
		if t.candidateOf(placed.Item.Source) == &next.candidate && slices.ContainsFunc(placed.Platforms, isReader) {
			names = append(names, slices.DeleteFunc(slices.Clone(placed.Platforms), isReader)...)
		}
	}
	return names
}

// movesToOthers reports whether no client would read a text from its file any more, and the copy
// that takes its place would reach clients that it is not for.
func (t *trial) movesToOthers(c *candidate, file string) bool {
	out := t.planned.Output
	isRead := func(p generators.Placement) bool { return p.Path == file && len(p.Platforms) > 0 }
	spreads := func(l loss.Loss) bool { return l.Class == loss.Widened && t.candidateOf(l.Source) == c }
	return !slices.ContainsFunc(out.Placements, isRead) && slices.ContainsFunc(out.Losses, spreads)
}
