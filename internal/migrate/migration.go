package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
)

// A Migration is an import that is ready to be made.
type Migration struct {
	Report

	tree   *fsx.Tree
	writes map[string]file
	steps  steps
	// basis is the state of the project from which this was planned.
	basis string
}

// A Report says what an import does. Paths start at the project root.
type Report struct {
	// Imported counts what is new in the source, by kind.
	Imported map[string]int `json:"imported"`
	// Enabled lists the platforms that are added to the config.
	Enabled []string `json:"enabled,omitempty"`
	// Written lists the source files that are created or changed.
	Written []string `json:"written,omitempty"`
	// TakenOver lists the clients' files that are generated from now on, whole or in part.
	TakenOver   []string     `json:"takenOver,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Skipped     []Skipped    `json:"skipped,omitempty"`
}

// A Difference is a way in which two copies of an item disagreed.
type Difference struct {
	Summary string `json:"summary"`
	Diff    string `json:"diff,omitempty"`
}

// Skipped is a file, or a part of one, that stays as it is.
type Skipped struct {
	Path string `json:"path"`
	Why  string `json:"why"`
}

type file struct {
	content []byte
	mode    fs.FileMode
}

// Empty reports whether the import has nothing to do.
func (r *Report) Empty() bool { return len(r.Written)+len(r.TakenOver) == 0 }

func (r *Report) skip(file, why string) { r.Skipped = append(r.Skipped, Skipped{file, why}) }

func (r *Report) skipFor(file string, err error) { r.skip(file, reason(err)) }

func (r *Report) noteDifference(format string, args ...any) {
	r.Differences = append(r.Differences, Difference{Summary: fmt.Sprintf(format, args...)})
}

func (r *Report) add(more Report) {
	r.Skipped, r.Differences = append(r.Skipped, more.Skipped...), append(r.Differences, more.Differences...)
}

// reason returns an error's text without the file's name, which the caller prints.
func reason(err error) string {
	if problems, ok := errors.AsType[schemas.Diagnostics](err); ok {
		why := problems[0].Message
		if problems[0].Line > 1 {
			why = fmt.Sprintf("line %d: %s", problems[0].Line, why)
		}
		if problems[0].Hint != "" {
			why += " (" + problems[0].Hint + ")"
		}
		return why
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return err.Error()
}

// readSource returns a source file as the import has it so far.
func (m *migrator) readSource(name string) ([]byte, error) {
	if planned, ok := m.writes[name]; ok {
		return planned.content, nil
	}
	return fsx.ReadFile(m.tree, name, trellisdir.MaxTextBytes)
}

// isTaken ignores letter case, as most Macs and Windows machines do.
func (m *migrator) isTaken(name string) bool {
	return m.planned[strings.ToLower(name)] || m.exists(name)
}

func (m *migrator) write(name string, content []byte, executable bool) {
	m.planned[strings.ToLower(name)] = true
	if m.writes[name] = (file{content, 0o666}); executable {
		m.writes[name] = file{content, 0o777}
	}
}

// writeText keeps the line ends of a file that exists.
func (m *migrator) writeText(name, content string) {
	old, _ := fsx.ReadFile(m.tree, name, trellisdir.MaxTextBytes)
	m.write(name, []byte(text.WithLineEndsOf(old, content)), false)
}

func (m *migrator) adopt(files ...string) {
	m.steps.Takeover.Adopt = append(m.steps.Takeover.Adopt, files...)
}

// dropLink plans to remove the link by which one of two names leads to the
// other's file.
func (m *migrator) dropLink(names ...string) {
	for _, name := range names {
		for ; name != "."; name = path.Dir(name) {
			if fsx.IsLink(m.tree.Abs(name)) {
				m.sharedLinks[name] = m.resolved(names[0])
				return
			}
		}
	}
}

func (m *migrator) finish() {
	m.steps.Takeover.Adopt = sortedSet(m.steps.Takeover.Adopt)
	for link, target := range m.sharedLinks {
		if _, adopted := slices.BinarySearch(m.steps.Takeover.Adopt, target); adopted {
			m.steps.Links = append(m.steps.Links, link)
		}
	}
	m.Written = slices.Sorted(maps.Keys(m.writes))
	claimed := slices.Collect(maps.Keys(m.steps.Takeover.Claims))
	m.TakenOver = sortedSet(slices.Concat(m.steps.Takeover.Adopt, m.steps.Takeover.Force, m.steps.Links, claimed))
	slices.SortStableFunc(m.Skipped, func(a, b Skipped) int { return cmp.Compare(a.Path, b.Path) })
	m.Skipped = slices.Compact(m.Skipped)
}

// configured returns a config with more platforms, and with native sub-agents for some.
func configured(config []byte, enabled, nativeAgents []string) string {
	source, _ := schemas.DecodeText(trellisdir.Config, config) // the project has loaded
	root, _ := schemas.Parse(trellisdir.Config, source)
	d := splitEntries(source, 1, root)
	all := append(words(d.get("platforms")), enabled...)
	switch {
	case enabled == nil:
	case root.Style&yaml.FlowStyle != 0: // a config in braces is written anew
		d.set("platforms", list(all))
	default:
		source = yamledit.AddToList(source, root, "platforms", enabled, all)
		root, _ = schemas.Parse(trellisdir.Config, source)
		d = splitEntries(source, 1, root)
	}
	for _, name := range nativeAgents {
		d.set("dispatch", withField(d.fields("dispatch"), name, string(spec.Native)))
	}
	return d.header()
}
