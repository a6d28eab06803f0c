package merge

import (
	"errors"
	"fmt"
	"slices"
)

// A wanted is an Entry with its value parsed and hashed.
type wanted struct {
	Entry
	address
	key, hash string
	value     *node
}

func newWanted(entry Entry) (*wanted, error) {
	if len(entry.Path) == 0 {
		return nil, errors.New("an entry needs a path")
	}
	value, err := nodeOf(entry.Value)
	if err != nil {
		return nil, err
	}
	w := &wanted{Entry: entry, address: address{path: entry.Path}, value: value, hash: hashOfMember(value.plain())}
	if entry.Element {
		w.hash = hashOf(value.plain())
		w.element = w.hash
	}
	w.key = w.address.key()
	return w, nil
}

func (w *wanted) yields() bool { return w.Default || w.Companion }

func (w *wanted) claim() Claim {
	if w.Companion {
		return Claim{w.key, companionSign + w.hash}
	}
	return Claim{w.key, w.hash}
}

// A plan is what a file should hold, without repeats.
type plan struct {
	entries []*wanted
	byKey   map[string]*wanted
	// ranks orders entries and their containers, so that one added later lands
	// where a first run would have put it.
	ranks map[string]int
	marks map[Claim]bool
}

func newPlan(file string, want []Entry, owned []Claim) (*plan, error) {
	p := &plan{byKey: map[string]*wanted{}, ranks: map[string]int{}, marks: map[Claim]bool{}}
	for _, claim := range owned {
		if claim.IsMark() {
			p.marks[claim] = true
		}
	}
	if !slices.ContainsFunc(want, func(e Entry) bool { return !e.Companion }) {
		return p, nil
	}
	for _, entry := range want {
		if err := p.add(entry); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return p, nil
}

func (p *plan) add(entry Entry) error {
	w, err := newWanted(entry)
	if err != nil {
		return err
	}
	if twin := p.byKey[w.key]; twin != nil && twin.hash == w.hash {
		return nil
	}
	if p.ranks[w.key] != 0 {
		return fmt.Errorf("two different values are wanted at %s", w.key)
	}
	p.entries = append(p.entries, w)
	for i := range w.path {
		key := address{path: w.path[:i+1]}.key()
		if p.byKey[key] != nil {
			return fmt.Errorf("two different values are wanted at %s", key)
		}
		if p.ranks[key] == 0 {
			p.ranks[key] = len(p.entries)
		}
	}
	p.byKey[w.key], p.ranks[w.key] = w, len(p.entries)
	return nil
}

// follows reports whether a is planned to come after b.
func (p *plan) follows(a, b address) bool { return p.ranks[a.key()] > p.ranks[b.key()] }
