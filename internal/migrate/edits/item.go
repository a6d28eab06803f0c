package edits

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/migrate"
	"github.com/trellis-gen/trellis-gen/internal/view"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// An itemEdit is the edit of one client's copy of an agent, skill, command or rule.
type itemEdit struct {
	*carrier
	source *sourceItem
	output *generators.File
	// platform is the one whose format the copy has. Target is nil for a copy that has no header
	// fields of the platform's: a skill, or a rule that the instructions only point to.
	platform      *platforms.Platform
	target        *platforms.Target
	before, after *document.Document
}

func (c *carrier) carryItem(conflict generators.Conflict, output *generators.File) error {
	source, err := c.sourceOf(output.Item)
	if err != nil {
		return err
	}
	current, edited, err := c.versions(conflict, lock.Whole)
	if err != nil {
		return err
	}
	e := &itemEdit{carrier: c, source: source, output: output}
	e.findTarget()
	e.before, _ = e.parse(current) // a project's own template may give what does not parse
	if e.after, err = e.parse(edited); err != nil || e.before == nil {
		return cmp.Or(err, fmt.Errorf("its format is unknown; make the edit in %s", source.file))
	}
	if err := migrate.CheckSecrets(e.after, nil); err != nil && migrate.CheckSecrets(e.before, nil) == nil {
		return err
	}
	return cmp.Or(e.carryBody(), e.carryHeader())
}

func (e *itemEdit) kind() spec.Kind {
	if e.output.Item.Kind == spec.KindInstructions {
		return spec.KindRule
	}
	return e.output.Item.Kind
}

// inFolder reports whether the copy lies in the sub-folder that its item is for.
func (e *itemEdit) inFolder() bool {
	return e.output.Item.Folder != "" && strings.HasPrefix(e.output.Path, e.output.Item.Folder+"/")
}

// findTarget finds the platform that the output is written for, and how.
func (e *itemEdit) findTarget() {
	for _, p := range e.Project.Platforms {
		if !slices.Contains(e.output.Platforms, p.Name) {
			continue
		}
		if e.platform = cmp.Or(e.platform, p); e.kind() == spec.KindSkill {
			return
		}
		if e.inFolder() {
			p = p.In(e.output.Item.Folder)
		}
		targets := append(p.OwnTargets(e.kind()), p.TargetOf(e.kind()))
		if e.kind() == spec.KindAgent {
			targets = append(targets, &p.Inline)
		}
		for _, target := range targets {
			if _, fits := target.NameIn(e.output.Path); fits && target.Path != "" {
				e.platform, e.target = p, target
				return
			}
		}
	}
}

func (e *itemEdit) parse(content string) (*document.Document, error) {
	if e.target == nil && e.kind() != spec.KindSkill {
		return &document.Document{Body: content}, nil
	}
	return document.ParseNative(e.kind(), e.target, e.output.Path, []byte(content))
}

// inSourceFormat reads a version of the copy as the source would have it.
func (e *itemEdit) inSourceFormat(page *document.Document) *document.Document {
	if e.target == nil {
		return page
	}
	return (&view.Item{Kind: e.kind(), Platform: e.platform, Target: e.target, Page: page}).Source()
}

// renderCopy returns the copy as a version of the source gives it, or nil if that gives no such file.
func (e *itemEdit) renderCopy(version *document.Document, amongOthers bool) (*document.Document, error) {
	files, err := e.render(e.source.file, version, amongOthers)
	content, written := files[e.output.Path]
	if err != nil || !written {
		return nil, err
	}
	return e.parse(content)
}

// renderBody returns the text that the copy has if the source has body.
func (e *itemEdit) renderBody(body string, amongOthers bool) string {
	version := e.source.saved.Clone()
	version.Body = body
	if page, _ := e.renderCopy(version, amongOthers); page != nil { // generating reports an error
		return tidy(page.Body)
	}
	return tidy(body)
}

func (e *itemEdit) carryBody() error {
	if tidy(e.before.Body) == tidy(e.after.Body) {
		return nil
	}
	// What the generator puts around a text shows when it is given a single word.
	const probe = "PROBE\n"
	opening, closing, _ := strings.Cut(e.renderBody(probe, false), probe)
	ownText := func(page *document.Document) (string, bool) {
		page = page.Clone()
		text, opens := strings.CutPrefix(tidy(page.Body), tidy(opening))
		text, closes := strings.CutSuffix(text, tidy(closing))
		page.Body = text
		return tidy(e.inSourceFormat(page).Body), opens && closes
	}
	before, framed := ownText(e.before)
	after, stillFramed := ownText(e.after)
	if framed && !stillFramed {
		return fmt.Errorf("%w, which follows from the header of %s", errOurText, e.source.file)
	}
	saved := tidy(e.source.saved.Body)
	if saved == "" { // the copy had the description in its place
		return e.source.setText(after)
	}
	// An edit inside a respelled phrase may tear it apart. Then its whole line is taken as typed.
	body, byLines := carryText(saved, before, after, byWord), carryText(saved, before, after, byLine)
	wanted := tidy(e.after.Body)
	if body != byLines && e.renderBody(body, true) != wanted && e.renderBody(byLines, true) == wanted {
		body = byLines
	}
	return e.source.setText(body)
}
