package edits

import (
	"errors"
	"path"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/format/settings"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// A settingsEdit is the edit of our entries in one settings file. Entries that are new in
// the file are no edit: the import from clients takes those.
type settingsEdit struct {
	*carrier
	file string
	// before is the file with nothing but our entries, and after is the file on disk.
	before, after []byte
	values        spec.Fields // of after
	// missing has the keys of the entries that we wrote, and that were since edited or removed.
	missing map[string]bool
	// named is true if the user named this very file. To remove an entry takes it
	// from every client, so naming its folder is not enough for that.
	named bool
}

func (c *carrier) carrySettings() error {
	var failures []error
	for _, merged := range c.Project.Output.Merges {
		if file := c.resolved(merged.Path); (c.inScope(merged.Path) || c.inScope(file)) && fsx.ExistsIn(c.Tree, file) {
			failures = append(failures, cannotImport(merged.Path, c.carryEntries(merged)))
		}
	}
	return errors.Join(failures...)
}

func (c *carrier) carryEntries(merged *generators.Merge) (err error) {
	e := &settingsEdit{carrier: c, file: merged.Path, missing: map[string]bool{}}
	e.named = slices.Contains(c.paths, c.resolved(merged.Path))
	if e.after, err = fsx.ReadFile(c.Tree, e.file, merge.MaxBytes); err != nil {
		return err
	}
	if e.values, err = merge.Decode(e.file, merged.Format, e.after); err != nil {
		return err
	}
	if e.findMissing(merged.Entries); len(e.missing) == 0 {
		return nil
	}
	ours, err := merge.Apply(e.file, merged.Format, nil, merged.Entries, nil, false)
	if err != nil {
		return err
	}
	e.before = ours.Content
	for _, p := range c.Project.Platforms {
		if !slices.Contains(merged.Platforms, p.Name) {
			continue
		}
		before, after, err := readBoth(p, e.file, e.before, e.after)
		if err != nil {
			return err
		}
		if err := errors.Join(e.carryServers(p, before, after), e.carryRemovedRules(p, before.Rules), e.carryHooks(p)); err != nil {
			return err
		}
	}
	return nil
}

// readBoth reads the servers and permission rules in two versions of a client's file.
func readBoth(p *platforms.Platform, file string, current, edited []byte) (before, after settings.Found, err error) {
	before, _ = settings.Read(fstest.MapFS{file: {Data: current}}, p) // we wrote it
	after, err = settings.Read(fstest.MapFS{file: {Data: edited}}, p)
	return before, after, err
}

func (e *settingsEdit) findMissing(entries []merge.Entry) {
	written, present, listed := map[merge.Claim]bool{}, map[merge.Claim]bool{}, map[string]bool{}
	for _, record := range e.written[e.resolved(e.file)] {
		written[merge.Claim{Key: record.Key, Hash: record.Hash}] = true
	}
	for _, entry := range entries {
		if place := text.JSON(entry.Path); !listed[place] {
			listed[place] = true
			values := []any{e.values.Get(entry.Path...)}
			if entry.Element {
				values, _ = values[0].([]any)
			}
			for _, value := range values {
				present[merge.Entry{Path: entry.Path, Value: value, Element: entry.Element}.Claim()] = true
			}
		}
		if claim := entry.Claim(); written[claim] && !present[claim] {
			e.missing[claim.Key] = true
		}
	}
}

// isMissing reports whether all the entries that say something were edited or removed.
func (e *settingsEdit) isMissing(origin settings.Origin) bool {
	return origin.Claims != nil && !slices.ContainsFunc(origin.Claims, func(claim merge.Claim) bool { return !e.missing[claim.Key] })
}

// isOurs reports whether an entry is as we wrote it.
func (e *settingsEdit) isOurs(claim merge.Claim) bool {
	return slices.ContainsFunc(e.written[e.resolved(e.file)], func(record lock.Record) bool {
		return record.Key == claim.Key && record.Hash == claim.Hash
	})
}

// editYAML changes one of the source's YAML files, if it is the project's own.
func (c *carrier) editYAML(file string, change func(root *yaml.Node) error) error {
	if err := editable(file); err != nil {
		return err
	}
	return c.EditYAML(strings.TrimSuffix(path.Base(file), path.Ext(file)), change)
}
