package guard

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
)

// A baseline is what a conversation's hooks last saw of a worktree's uncommitted files. It tells
// what a call did from what was there before. Its file has the time at which it was taken.
type baseline map[string]fileState

type fileState struct {
	Changed int64  `json:"changed"` // when, in nanoseconds
	Hash    string `json:"hash"`    // of its text
	Added   int    `json:"added,omitempty"`
	// Found identifies the violations in its text, without holding the text.
	Found []string `json:"found,omitempty"`
	// Theirs says that no call made this change.
	Theirs bool `json:"theirs,omitempty"`
	// Created says that a call made the file, and that nobody else has changed it.
	Created bool `json:"created,omitempty"`
	// Clean says that the change is not there now. It is remembered in case a stash brings it back.
	Clean bool `json:"clean,omitempty"`
}

const (
	// baselineLife is how long a baseline serves. After such a pause a person may well have been at work.
	baselineLife = time.Minute
	// clockSlack allows for file systems, whose clock runs a little behind.
	clockSlack = 10 * time.Millisecond
	// maxWatched is how many protected files are looked at before each call.
	maxWatched = 300
)

func callsDir(key session.Key) string     { return stateDir + "/calls/" + string(key) }
func baselineFile(key session.Key) string { return callsDir(key) + "/baseline.json" }

func shortHash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}

// readBaseline returns nil if there is none, or a damaged one.
func (j *judge) readBaseline() (old baseline) {
	if j.readRecord(j.abs(baselineFile(j.key)), &old) != nil {
		return nil
	}
	return old
}

// expireBaseline has the next call take a new baseline.
func (p *Project) expireBaseline(key session.Key) {
	_ = os.Chtimes(p.abs(baselineFile(key)), time.Time{}, time.Now().Add(-baselineLife)) // there may be none
}

// A written is a file that a call changed.
type written struct {
	diff.Pending
	wasClean bool        // as far as the baseline knows
	found    []Violation // those in its text that are new
}

// look brings the baseline up to date, and returns the files that changed after a call began.
func (j *judge) look(old baseline, began time.Time) (now baseline, changes []written, err error) {
	taken := time.Now().Add(-clockSlack)
	pending, err := diff.Status(j.Root)
	if err != nil {
		return nil, nil, err
	}
	now = baseline{}
	for name, state := range old {
		if state.Clean = true; state.Theirs {
			now[name] = state
		}
	}
	var touched, read []diff.Pending
	for _, file := range pending {
		state, known := old[file.Path]
		at := j.changedAt(file.Path).UnixNano()
		if state.Clean = false; !known || state.Changed != at {
			state.Changed, touched = at, append(touched, file)
			if j.needsText(file.Path) {
				read = append(read, file)
			}
		}
		now[file.Path] = state
	}
	texts, err := diff.Committed(j.Root, read)
	if err != nil {
		return nil, nil, err
	}
	lines := newLineChecker(j.Rules)
	for _, file := range touched {
		var before string
		if j.needsText(file.Path) {
			before, texts = texts[0], texts[1:]
		}
		state, found := j.inspect(file.Path, before, lines, now[file.Path])
		earlier, known := old[file.Path]
		if state.Hash != earlier.Hash {
			state.Theirs = state.Changed < began.UnixNano()
			state.Created = !state.Theirs && !file.Tracked && (!known || earlier.Created)
			if !state.Theirs {
				changes = append(changes, written{file, !known && !file.Merging, found})
			}
		}
		now[file.Path] = state
	}
	if old == nil || !maps.EqualFunc(old, now, func(a, b fileState) bool { return reflect.DeepEqual(a, b) }) {
		err = j.writeState(baselineFile(j.key), now)
	}
	if err == nil {
		err = os.Chtimes(j.abs(baselineFile(j.key)), time.Time{}, taken)
	}
	return now, changes, err
}

func (j *judge) needsText(name string) bool {
	return len(j.Rules.Sizes) > 0 || readsText(j.Rules, name)
}

// inspect returns a file's new state, and the violations in its text that the old state lacks.
func (j *judge) inspect(name, before string, lines *lineChecker, old fileState) (state fileState, found []Violation) {
	after := j.readText(name)
	state = old
	state.Hash, state.Added, state.Found = shortHash(after, fmt.Sprint(j.exists(name))), 0, nil
	if after == "" && j.exists(name) { // it may be binary, and then only its time tells of a change
		state.Hash = fmt.Sprint(state.Changed)
	}
	if after == "" || !j.needsText(name) {
		return state, nil
	}
	added, all := diff.NewLines(before, after), strings.Split(after, "\n")
	state.Added = len(slices.DeleteFunc(slices.Clone(added), func(l diff.Line) bool { return l.Number == len(all) && l.Text == "" }))
	for _, v := range lines.change(name, before, after, added) {
		id := shortHash(v.Rule, v.Problem)
		if v.Line > 0 { // a formatter may move the line, or change its spaces and quotes
			id = shortHash(id, strings.NewReplacer(" ", "", "\t", "", `'`, `"`).Replace(all[v.Line-1]))
		}
		if state.Found = append(state.Found, id); !slices.Contains(old.Found, id) {
			found = append(found, v)
		}
	}
	return state, found
}

// changedAt returns when a file changed. For one that is gone, the folder that held it tells.
func (p *Project) changedAt(name string) time.Time {
	for file := p.abs(name); ; file = filepath.Dir(file) {
		if at, exists := changedAt(file); exists || file == filepath.Dir(file) {
			return at
		}
	}
}

// unchangedSince returns the protected paths that are as they were at a time. It leaves out those
// with too many files to look at before every call. current is false if any has changed.
func (j *judge) unchangedSince(taken time.Time) (paths []string, current bool) {
	budget, current := maxWatched, true
	for _, rule := range j.Rules.Paths {
		base := rule.Glob.Base
		if base == "" || budget < 0 || slices.Contains(paths, base) {
			continue
		}
		_ = filepath.WalkDir(j.abs(base), func(file string, _ fs.DirEntry, err error) error { // base may not be there
			if err != nil {
				return err
			}
			at, _ := changedAt(file)
			if budget, current = budget-1, current && at.Before(taken); budget < 0 {
				return filepath.SkipAll
			}
			return nil
		})
		if budget >= 0 {
			paths = append(paths, base)
		}
	}
	return paths, current
}

// createdByAgent reports whether a file is only there because of one of the conversation's calls.
func (j *judge) createdByAgent(name string) bool {
	state := j.readBaseline()[name]
	return state.Created && state.Changed == j.changedAt(name).UnixNano()
}
