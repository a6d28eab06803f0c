// Package merge splices our entries into JSON, JSONC and TOML files that a
// team also edits. Only our entries change, a second run changes nothing, and
// taking the entries out again restores the file byte for byte.
package merge

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/schemas"
)

// Format is the syntax of a shared file.
type Format string

// The formats. JSON is strict, because its clients ignore a file with comments.
const (
	JSON  Format = "json"
	JSONC Format = "jsonc"
	TOML  Format = "toml"
)

// FormatOf returns the format in which to read a file of that name.
func FormatOf(file string) Format {
	if strings.HasSuffix(file, ".toml") {
		return TOML
	}
	return JSONC
}

// CatchAll is the key that a Shorthand string stands for.
const CatchAll = "*"

// An Entry is one value that we want in a file.
type Entry struct {
	Path []string
	// Value is anything that encoding/json can write. spec.Fields keep their order.
	Value any
	// Element makes Value an element of the array at Path. In TOML it must be a table.
	Element bool
	// Default is written only where the team has no value of its own. A default
	// element is added only to an array that we create.
	Default bool
	// Companion marks an entry that the file's format needs, such as a version.
	// It is a Default that is written only beside other entries, and it stays
	// behind in a file that we created and the team has since added to.
	Companion bool
	// Identity is a string that only this element holds, such as a hook's command.
	// Another element with that string is an edited copy, and so a conflict.
	Identity string
	// Shorthand says that a string on the way to Path is short for an object:
	// the team's "ask" becomes {"*": "ask"} while we have entries there.
	Shorthand bool
	// Order places a member where the last match wins. It is given a sibling,
	// and returns below zero if the entry must come before that, above if after.
	Order func(key, value string) int
	// Strength, if set, spares most calls of Order. It promises that Order never puts the entry
	// before a sibling with a weaker or equal value, or a CatchAll, nor after a stronger or equal one.
	Strength func(value string) int
	Source   string // the source file, for messages
}

// A Conflict is a hand-edited entry of ours, or a foreign one in the way.
type Conflict struct {
	Key    string
	Source string
	Line   int
	Edited bool // the entry was ours
}

// A Result is what a file should become.
type Result struct {
	// Content is nil if there is no file and none is needed, or with Remove.
	Content []byte
	Remove  bool // we created the file and nothing is left
	Claims  []Claim
	// Added are the Claims on entries that the file did not have.
	Added []Claim
	// Removed names the entries that were taken out, for people.
	Removed []string
	// Conflicts are left as they are in Content. Force overwrites them instead,
	// and still lists them, so that the caller can keep a backup.
	Conflicts []Conflict
}

// A document is a parsed file that can be edited in place.
type document interface {
	find(at address) (found, bool)
	// obstacle finds a value that keeps an absent entry out.
	obstacle(w *wanted) (address, found, bool)
	// put adds the entry, or rewrites it where it stands.
	put(w *wanted) error
	// reorder moves an entry of ours whose Order no longer holds.
	reorder(w *wanted)
	remove(at address)
	// undo takes back what we did to a container, once it holds nothing of ours.
	undo(path []string, mark string)
	bytes() []byte
}

// found describes a value in a document.
type found struct {
	value     any
	line      int
	text      string // what it says, if it is a string
	commented bool   // rewriting it would lose a comment
}

// isAmong reports whether one of the hashes is the value's, with or without its defaults.
func (f found) isAmong(hashes ...string) bool {
	return slices.Contains(hashes, hashOf(f.value)) || slices.Contains(hashes, hashOfMember(f.value))
}

// A merger is one run of Apply.
type merger struct {
	doc    document
	force  bool
	owned  map[string][]string // hashes by key
	plan   *plan
	claims map[Claim]bool
	result Result
}

// Apply returns the file with exactly the wanted entries of ours in it.
// Existing is nil if the file is absent. Owned holds the claims of earlier
// runs, and may hold several hashes for a key. An entry that is no longer
// wanted but was edited by hand becomes the team's. A file that does not parse
// gives a schemas.Diagnostics error.
func Apply(file string, format Format, existing []byte, want []Entry, owned []Claim, force bool) (Result, error) {
	result, err := applyOnce(file, format, existing, want, owned, force)
	// Placing one entry can put another out of order, and adding entries can take the file past
	// a limit. So a changed file goes through again, until it is what the next run would leave.
	const maxPasses = 8
	for pass, before := 1, existing; err == nil && pass < maxPasses; pass++ {
		if result.Content == nil || len(result.Conflicts) > 0 && !force || bytes.Equal(result.Content, before) {
			break
		}
		var next Result
		before = result.Content
		if next, err = applyOnce(file, format, before, want, result.Claims, force); err != nil {
			return Result{}, pastLimit(err)
		}
		result.Content, result.Claims = next.Content, next.Claims
	}
	return result, err
}

// pastLimit words an error about a text that is not on disk.
func pastLimit(err error) error {
	problems, _ := errors.AsType[schemas.Diagnostics](err)
	for i := range problems {
		problems[i].Message = "with the generated entries, " + problems[i].Message
	}
	return err
}

func applyOnce(file string, format Format, existing []byte, want []Entry, owned []Claim, force bool) (Result, error) {
	p, err := newPlan(file, want, owned)
	if err != nil {
		return Result{}, err
	}
	if existing == nil {
		p.marks = map[Claim]bool{fileClaim: true}
	}
	m := &merger{force: force, plan: p, owned: map[string][]string{}, claims: map[Claim]bool{}}
	for _, claim := range owned {
		m.owned[claim.Key] = append(m.owned[claim.Key], strings.TrimPrefix(claim.Hash, companionSign))
	}
	if m.doc, err = parse(file, format, existing, p); err != nil {
		return Result{}, err
	}
	m.removeUnwanted()
	for _, w := range p.entries {
		if err := m.place(w); err != nil {
			return Result{}, err
		}
	}
	m.settleMarks()
	m.result.Content = m.doc.bytes()
	if p.marks[fileClaim] && len(m.claims) == 0 {
		if isBlank(m.result.Content) {
			m.result.Content, m.result.Remove = nil, existing != nil
		} else if rest := slices.DeleteFunc(slices.Clone(owned), Claim.isCompanion); len(rest) < len(owned) {
			return applyOnce(file, format, existing, want, rest, force)
		}
	} else if p.marks[fileClaim] {
		m.claims[fileClaim] = true
	}
	m.result.Claims = slices.SortedFunc(maps.Keys(m.claims), func(a, b Claim) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Hash, b.Hash))
	})
	return m.result, nil
}

func (m *merger) removeUnwanted() {
	for _, key := range slices.Sorted(maps.Keys(m.owned)) {
		at, isEntry := parseKey(key)
		if !isEntry || m.plan.byKey[key] != nil {
			continue
		}
		current, ok := m.doc.find(at)
		if !ok || !current.isAmong(m.owned[key]...) {
			continue
		}
		if !current.commented || m.conflict(Conflict{Key: key, Line: current.line, Edited: true}) {
			m.doc.remove(at)
			m.result.Removed = append(m.result.Removed, describe(at, current))
		}
	}
}

func describe(at address, value found) string {
	name := strings.Join(at.path, ".")
	switch {
	case at.element == "":
		return name
	case value.text != "":
		return quote(value.text) + " in " + name
	}
	return "an entry in " + name
}

// place writes one entry, unless the team has a value of its own there.
func (m *merger) place(w *wanted) error {
	current, present := m.doc.find(w.address)
	hashes := m.owned[w.key]
	switch {
	case present && current.isAmong(w.hash):
		if hashes != nil {
			m.doc.reorder(w)
			m.claims[w.claim()] = true
		}
		return nil
	case present && (current.commented || !current.isAmong(hashes...)):
		if w.yields() || !m.conflict(Conflict{w.key, w.Source, current.line, hashes != nil}) {
			return nil
		}
	case !present:
		if at, other, blocked := m.doc.obstacle(w); blocked {
			if w.yields() || !m.conflict(Conflict{at.key(), w.Source, other.line, hashes != nil}) {
				return nil
			}
			m.doc.remove(at)
		}
		m.result.Added = append(m.result.Added, w.claim())
	}
	m.claims[w.claim()] = true
	return m.doc.put(w)
}

// conflict records c, and reports whether to overwrite all the same.
func (m *merger) conflict(c Conflict) bool {
	if n := len(m.result.Conflicts); n == 0 || m.result.Conflicts[n-1] != c {
		m.result.Conflicts = append(m.result.Conflicts, c)
	}
	return m.force
}

// settleMarks goes through the containers that we created or reshaped. Those
// that still hold our entries stay recorded; the others are restored, innermost first.
func (m *merger) settleMarks() {
	inUse := map[string]bool{}
	for claim := range m.claims {
		for i := range len(claim.Key) {
			if claim.Key[i] == '/' {
				inUse[claim.Key[:i+1]] = true
			}
		}
	}
	marks := slices.SortedFunc(maps.Keys(m.plan.marks), func(a, b Claim) int {
		return cmp.Or(cmp.Compare(b.Key, a.Key), cmp.Compare(a.Hash, b.Hash))
	})
	for _, mark := range marks {
		if inUse[mark.Key] {
			m.claims[mark] = true
		} else if mark != fileClaim {
			m.doc.undo(parsePath(strings.TrimSuffix(mark.Key, "/")), mark.Hash)
		}
	}
	if m.plan.marks[fileClaim] && len(inUse) == 0 {
		m.doc.undo(nil, created)
	}
}
