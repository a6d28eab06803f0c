package plan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A home is planned like a project, with three differences: its folders move (home_names.go),
// what was adopted stays (home_adopted.go), and we remove only the empty folders that we made,
// since another may be the target of a link.

const homeFile = trellisdir.Runtime + "/home.json"

// A homeRecord is what the lock does not say of a home.
type homeRecord struct {
	// Mounts are those of the last run that finished, and Used has the places of all such runs.
	Mounts map[string]string `json:"mounts"`
	Used   []string          `json:"used"`
	// Platforms are those of the last run that finished.
	Platforms []string `json:"platforms,omitempty"`
	// Leaving is set until a run has taken our outputs out of the folders that we no longer serve,
	// because a variable has moved them or their platform is off.
	Leaving bool `json:"leaving,omitempty"`
	// Made lists the folders that we made.
	Made []string `json:"made,omitempty"`
	// Adopted has, by file, the user's own text that is in our block.
	Adopted map[string]adoptedText `json:"adopted,omitempty"`
}

// A home is the planner's knowledge of one. It is nil for a project.
type home struct {
	homeRecord
	tree     *fsx.Tree
	saved    []byte
	cleaning bool
	blocks   []*output.Block
	enabled  []string
	// takenAlong has the old place of each mount that the user has moved with its files.
	takenAlong *fsx.Home
}

func (p *planner) readHome(out *output.Output, cleaning bool) (err error) {
	if p.tree.Home() == nil {
		return nil
	}
	h := &home{tree: p.tree, blocks: out.Blocks, enabled: slices.Sorted(maps.Keys(out.AlwaysOn)), cleaning: cleaning}
	if h.saved, err = p.readLock(homeFile); err == nil && h.saved != nil {
		err = json.Unmarshal(h.saved, &h.homeRecord)
	}
	if err != nil {
		return fmt.Errorf("%s: %w; delete it", homeFile, err)
	}
	h.noteMoves()
	h.Leaving = h.Leaving || slices.ContainsFunc(h.Platforms, func(name string) bool { return out.AlwaysOn[name] == nil })
	own := map[string]adoptedText{}
	for name, text := range h.Adopted {
		own[h.nameNow(name, lock.Block)] = text
	}
	h.Adopted, p.home = own, h
	return nil
}

var errNotAtHome = errors.New("it is in none of the folders that the platforms' user.toml files list under [home]")

// admits refuses an output that is in no client's home folder.
func (h *home) admits(name string) error {
	if h == nil {
		return nil
	}
	if _, mounted := h.tree.Home().Path(name); !mounted {
		return errNotAtHome
	}
	return nil
}

// prepareHome records what the changes will make or take over, before any of them is made.
func (p *Plan) prepareHome() error {
	h := p.planner.home
	if h == nil {
		return nil
	}
	if err := h.tree.MakePrivate(); err != nil {
		return err
	}
	made := text.SetOf(h.Made)
	for i, change := range p.Changes {
		if change.Action != Create {
			continue
		}
		for dir := filepath.Dir(p.tree.Abs(change.Path)); !made[dir] && !fsx.Exists(dir); dir = filepath.Dir(dir) {
			made[dir] = true
		}
		if p.isPrivate(change) {
			p.Changes[i].mode &^= 0o077
		}
	}
	h.Made = slices.Sorted(maps.Keys(made))
	maps.Copy(h.Adopted, p.adoptedTexts())
	return p.saveHome()
}

// isPrivate reports whether other users must not read a new file. A client may later save a
// token in its settings, and a copy is as private as its source.
func (p *Plan) isPrivate(change Change) bool {
	source, err := p.tree.Stat(change.Source)
	return change.shared && !strings.HasSuffix(change.Path, ".md") || err == nil && !source.IsDir() && source.Mode()&0o077 == 0
}

// settleHome ends a run whose lock is written.
func (p *Plan) settleHome() error {
	h := p.planner.home
	if h == nil {
		return nil
	}
	if h.Leaving {
		if err := p.storeAgain(); err != nil {
			return err
		}
	}
	for _, dir := range slices.Backward(h.Made) {
		if !fsx.IsLink(dir) && fsx.IsFolder(dir) {
			_ = os.Remove(dir) // if it is empty now
		}
	}
	h.Made = slices.DeleteFunc(h.Made, func(dir string) bool { return !fsx.Exists(dir) })
	h.Mounts, h.Platforms, h.Leaving, h.Adopted = p.tree.Home().Mounts, h.enabled, false, p.adoptedTexts()
	h.Used = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(h.Used, maps.Values(h.Mounts)))))
	return p.saveHome()
}

func (p *Plan) saveHome() error {
	h := p.planner.home
	record := h.homeRecord
	record.Adopted = map[string]adoptedText{}
	for name, text := range h.Adopted {
		record.Adopted[h.storedName(name)] = text
	}
	text, _ := json.MarshalIndent(record, "", "  ") // it holds nothing but text
	if bytes.Equal(text, h.saved) {
		return nil
	}
	h.saved = text
	return p.putLock(homeFile, text)
}
