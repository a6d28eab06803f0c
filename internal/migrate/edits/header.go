package edits

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/document"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// carryHeader changes the source's own keys where they can say what was edited, and adds
// overrides for the rest. It renders the result, to see that the edit comes back.
func (e *itemEdit) carryHeader() error {
	e.carryComments()
	changed := slices.DeleteFunc(changedKeys(e.before, e.after), e.isBody)
	if changed == nil {
		return nil
	}
	if slices.Contains(changed, "name") {
		return errors.New("the edit renames it; rename the source instead")
	}
	// A key that an override gave goes back into that override.
	shared := e.after.Clone()
	for _, key := range changed {
		if e.target != nil && e.source.edited.Overrides(e.platform.Name, key) {
			setOrRemove(shared, e.before, key)
		}
	}
	if err := e.carrySourceKeys(e.inSourceFormat(e.before), e.inSourceFormat(shared)); err != nil {
		return err
	}
	lacking, err := e.notRendered(changed)
	if err != nil || lacking == nil {
		return err
	}
	if e.target != nil {
		for _, key := range lacking {
			e.source.edited.Override(e.platform.Name, key, overrideFor(e.before.Get(key), e.after.Get(key)))
		}
		if len(e.Project.Platforms) > 1 {
			e.Note("%s: the change of %s holds for %s alone", e.source.file, strings.Join(lacking, ", "), e.platform.Name)
		}
		lacking, err = e.notRendered(changed)
	}
	if err == nil && lacking != nil {
		err = fmt.Errorf("%s cannot give it that %s; make the edit there", e.source.file, strings.Join(lacking, " or "))
	}
	return err
}

func (e *itemEdit) isBody(key string) bool {
	return e.target != nil && e.target.FieldFrom("body") != nil && e.target.FieldFrom("body").Key == key
}

// carryComments keeps the comments that were added to a header.
func (e *itemEdit) carryComments() {
	known := e.before.Header() + e.source.edited.Header()
	for line := range strings.Lines(e.after.Header()) {
		if strings.HasPrefix(line, "#") && !strings.Contains(known, line) {
			e.source.edited.Lead += line
		}
	}
}

func changedKeys(before, after *document.Document) (keys []string) {
	for _, entry := range slices.Concat(before.Entries, after.Entries) {
		if !reflect.DeepEqual(before.Get(entry.Key), after.Get(entry.Key)) {
			keys = text.AppendNew(keys, entry.Key)
		}
	}
	return keys
}

// setOrRemove gives d the value that another header has for a key.
func setOrRemove(d, from *document.Document, key string) {
	if from.Has(key) {
		d.Set(key, from.Get(key))
	} else {
		d.Remove(key)
	}
}

// scopeKeys are those by which a rule's source may say when it is loaded.
func scopeKeys() []string { return []string{"paths", "globs", "applyTo", "alwaysApply"} }

// carrySourceKeys takes the keys that differ between two versions of the copy, both in the
// source's format. The copy may never have had the source's other keys.
func (e *itemEdit) carrySourceKeys(before, after *document.Document) error {
	for _, key := range changedKeys(before, after) {
		version := e.source.edited.Clone()
		setOrRemove(version, after, key)
		if e.kind() == spec.KindRule && slices.Contains(scopeKeys(), key) {
			if folder := e.output.Item.Folder; folder != "" && !e.inFolder() {
				return fmt.Errorf("the paths in %s start in %s; make the edit there", e.source.file, folder)
			}
			for _, other := range scopeKeys() {
				setOrRemove(version, after, other)
			}
			restoreBraces(version, e.source.saved)
		}
		shares, err := e.mayShare(key, before, version)
		if err != nil {
			return err
		}
		if shares {
			if err := e.source.checkUntouched(key, version.Get(key)); err != nil {
				return err
			}
			e.source.edited = version
		}
	}
	return nil
}

// restoreBraces puts back each of the source's globs that a client got expanded, if all its parts are still there.
func restoreBraces(edited, saved *document.Document) {
	var typed []string
	for _, key := range scopeKeys() {
		typed = append(typed, document.Words(saved.Get(key))...)
	}
	for _, key := range scopeKeys() {
		globs := document.Words(edited.Get(key))
		for _, glob := range typed {
			parts := match.ExpandBraces(match.RootedGlob(glob))
			isPart := func(other string) bool { return slices.Contains(parts, match.RootedGlob(other)) }
			isGone := func(part string) bool {
				return !slices.ContainsFunc(globs, func(other string) bool { return match.RootedGlob(other) == part })
			}
			if len(parts) > 1 && !slices.ContainsFunc(parts, isGone) {
				at := slices.IndexFunc(globs, isPart)
				globs = slices.Insert(slices.DeleteFunc(globs, isPart), at, glob)
				edited.Set(key, document.List(globs))
			}
		}
	}
}

// mayShare reports whether the edit of a key belongs in the source's key of that name, as in version.
func (e *itemEdit) mayShare(key string, before, version *document.Document) (bool, error) {
	saved := e.source.saved
	switch {
	case key == "description":
		// A shortened description cannot take the place of the whole one.
		return !saved.Has(key) || text.OneLine(before.Text(key)) == text.OneLine(saved.Text(key)), nil
	case e.target == nil, e.kind() != spec.KindAgent && key != "model":
		return true, nil
	case (key == "tools" || key == "disallowedTools") && !e.target.ImportVerbatim:
		return false, nil // the client's names say less than the source's
	}
	// A model, and all of an agent's settings, are a choice for this client. So no other file may change.
	was, err := e.render(e.source.file, e.source.edited, false)
	if err != nil {
		return false, err
	}
	is, err := e.render(e.source.file, version, false)
	delete(was, e.output.Path)
	delete(is, e.output.Path)
	return err == nil && (len(e.Project.Platforms) == 1 || maps.Equal(was, is)), nil
}

// notRendered lists the keys for which the source, as edited so far, does not give the copy's value.
func (e *itemEdit) notRendered(keys []string) (lacking []string, err error) {
	page, err := e.renderCopy(e.source.edited, false)
	if page == nil { // a rule with another scope may go to another file
		return nil, err
	}
	for _, key := range keys {
		if !sameValue(page.Get(key), e.after.Get(key)) {
			lacking = append(lacking, key)
		}
	}
	return lacking, nil
}

// sameValue takes a list for the same as a text with commas, and ignores line breaks in a text.
func sameValue(a, b any) bool {
	_, isMap := a.(spec.Fields)
	if isMap || a == nil || b == nil {
		return reflect.DeepEqual(a, b)
	}
	return text.OneLine(strings.Join(document.Words(a), ",")) == text.OneLine(strings.Join(document.Words(b), ","))
}

// overrideFor returns the override that turns one value into another. A map is laid over
// the generator's own, so it has to name the entries that are gone.
func overrideFor(before, after any) any {
	old, _ := before.(spec.Fields)
	edited, isMap := after.(spec.Fields)
	if !isMap {
		return after
	}
	edited = slices.Clone(edited)
	for _, field := range old {
		if edited.Index(field.Key) < 0 {
			edited = append(edited, spec.Field{Key: field.Key})
		}
	}
	return edited
}
