package task

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
)

// ErrNoneReady means that no task can be claimed now.
var ErrNoneReady = errors.New("no task is ready")

// An Order says which of the active tasks wait for which. A task cannot start before those that
// it, or a parent of it, comes after are done. A parent is not done before its subtasks are.
type Order struct {
	store    *Store
	tasks    []*Task
	byRef    map[string]*Task // by name and by slug, in lower case
	parents  map[*Task]*Task
	children map[*Task][]*Task
	waits    map[*Task][]Wait // what WaitsFor has worked out
	byAfter  map[string]*Wait // and what waitFor has
}

// A Wait is a task that keeps another from starting.
type Wait struct {
	Name string
	// UnmergedIn is set if the task is done: it is the checkout that has the work, which this one lacks.
	UnmergedIn string
}

// Describe names the tasks that are waited for, and says which of them need only a merge.
func Describe(waits []Wait) (names []string) {
	for _, w := range waits {
		if w.UnmergedIn != "" {
			w.Name += " (done in " + w.UnmergedIn + ", but not merged here)"
		}
		names = append(names, w.Name)
	}
	return names
}

// Order relates the tasks that List returned.
func (s *Store) Order(tasks []*Task) *Order {
	o := &Order{store: s, tasks: tasks, byRef: map[string]*Task{}, waits: map[*Task][]Wait{}, byAfter: map[string]*Wait{}}
	o.children, o.parents = family(tasks, indexByName(tasks))
	for _, t := range tasks {
		o.byRef[strings.ToLower(slugOf(t.Name))] = t
	}
	for _, t := range tasks {
		o.byRef[strings.ToLower(t.Name)] = t
	}
	return o
}

func (o *Order) find(ref string) *Task { return o.byRef[strings.ToLower(ref)] }

// WaitsFor returns the tasks that keep t from starting: its own, or else a parent's.
func (o *Order) WaitsFor(t *Task) []Wait {
	if t = o.find(t.Name); t == nil {
		return nil
	}
	if waits, known := o.waits[t]; known {
		return waits
	}
	o.waits[t] = nil // parents may have been edited into a cycle
	var waits []Wait
	for _, ref := range t.After() {
		wait, known := o.byAfter[ref]
		if !known {
			wait = o.waitFor(ref)
			o.byAfter[ref] = wait
		}
		if wait != nil {
			waits = append(waits, *wait)
		}
	}
	if parent := o.parents[t]; len(waits) == 0 && parent != nil {
		waits = o.WaitsFor(parent)
	}
	o.waits[t] = waits
	return waits
}

// waitFor returns nil if the work of the task that ref means is done, and in this checkout. A
// task that cannot be found is waited for, since nothing shows that its work was done.
func (o *Order) waitFor(ref string) *Wait {
	t := o.find(ref)
	if t == nil {
		if t = o.store.Named(ref); t == nil {
			t = o.store.archivedAs(ref)
		}
	}
	if t == nil || !t.Done() {
		return &Wait{Name: ref}
	}
	if root := o.store.unmergedIn(t); root != "" {
		return &Wait{Name: ref, UnmergedIn: root}
	}
	return nil
}

// OpenSubtasks names the subtasks of t that are not done.
func (o *Order) OpenSubtasks(t *Task) (names []string) {
	for _, child := range o.children[o.find(t.Name)] {
		if !child.Done() && child.Name != t.Name {
			names = append(names, child.Name)
		}
	}
	return names
}

// Ready returns the tasks that a conversation may take: those in planning that wait for nothing,
// and that no other live conversation holds. The most urgent come first, and then the oldest.
// If assignee is not "", only that person's count.
func (s *Store) Ready(key session.Key, assignee string) []*Task {
	o, holders := s.Order(s.List()), s.Holders()
	isOthers := func(c Conversation) bool { return c.Key != key && c.Live() }
	ready := slices.DeleteFunc(slices.Clone(o.tasks), func(t *Task) bool {
		return !t.Is(Planning) || assignee != "" && !t.AssignedTo(assignee) || slices.ContainsFunc(holders[t.Name], isOthers) ||
			len(o.WaitsFor(t)) > 0 || len(o.OpenSubtasks(t)) > 0 || s.startedHere(t)
	})
	urgency := func(t *Task) string {
		if priority := strings.ToUpper(t.Priority); slices.Contains(Priorities, priority) {
			return priority
		}
		return defaultPriority
	}
	slices.SortStableFunc(ready, func(a, b *Task) int {
		return cmp.Or(strings.Compare(urgency(a), urgency(b)), strings.Compare(a.CreatedAt, b.CreatedAt))
	})
	return ready
}

// startedHere reports whether git has brought this checkout someone's start of a task, which the
// live copy in another checkout still lacks.
func (s *Store) startedHere(t *Task) bool {
	if t.Root == s.Root {
		return false
	}
	own := s.Read(t.Dir)
	return own.Err == nil && !own.Is(Planning) && !s.at(t.Root).isAheadOf(s, t.File())
}

// SetAfter replaces the list of the tasks that one comes after.
func (s *Store) SetAfter(ref string, others []string) (*Task, error) {
	return s.withTask(ref, func(t *Task) error {
		names, err := s.namesOf(others)
		if err != nil {
			return err
		}
		if err := s.refuseCycle(t.Name, t.Parent, names); err != nil {
			return err
		}
		return s.rewriteMeta(t, record{{AfterKey, strings.Join(names, ", ")}})
	})
}

// namesOf returns the folder names of tasks, which may be archived.
func (s *Store) namesOf(refs []string) (names []string, err error) {
	for _, ref := range refs {
		t, err := s.Find(ref)
		if err != nil {
			if t = s.archivedAs(ref); t == nil {
				return nil, fmt.Errorf("after: %w", err)
			}
		}
		if strings.Contains(t.Name, ",") {
			return nil, fmt.Errorf("after: %q has a comma in its name, so no list can hold it", t.Name)
		}
		if !slices.Contains(names, t.Name) {
			names = append(names, t.Name)
		}
	}
	return names, nil
}

// A moment is the start or the end of a task.
type moment struct {
	task *Task
	end  bool
}

// before returns the moments that must come before m.
func (o *Order) before(m moment) (earlier []moment) {
	if m.end {
		earlier = []moment{{m.task, false}}
		for _, child := range o.children[m.task] {
			earlier = append(earlier, moment{child, true})
		}
		return earlier
	}
	for _, ref := range m.task.After() {
		if other := o.find(ref); other != nil {
			earlier = append(earlier, moment{other, true})
		}
	}
	if parent := o.parents[m.task]; parent != nil {
		earlier = append(earlier, moment{parent, false})
	}
	return earlier
}

// refuseCycle fails if a task, which may be new, would wait for itself with this parent and
// after these tasks.
func (s *Store) refuseCycle(name, parent string, after []string) error {
	tasks, changed := s.List(), &Task{Name: name}
	if i := slices.IndexFunc(tasks, func(t *Task) bool { return t.Name == name }); i >= 0 {
		changed = tasks[i]
	} else {
		tasks = append(tasks, changed)
	}
	changed.Parent = parent
	changed.Meta, _ = record{{AfterKey, after}}.MarshalJSON() // a list of strings always encodes
	o := s.Order(tasks)
	for _, goal := range []moment{{changed, false}, {changed, true}} {
		if names := o.chain(goal, goal, map[moment]bool{}); names != nil {
			slices.Reverse(names)
			return fmt.Errorf("%s would wait for itself: %s", name, strings.Join(slices.Compact(names), " -> "))
		}
	}
	return nil
}

// chain names the tasks through which from waits for goal, goal first. It is nil if there are none.
func (o *Order) chain(from, goal moment, seen map[moment]bool) []string {
	for _, next := range o.before(from) {
		if next == goal {
			return []string{goal.task.Name, from.task.Name}
		}
		if !seen[next] {
			seen[next] = true
			if names := o.chain(next, goal, seen); names != nil {
				return append(names, from.task.Name)
			}
		}
	}
	return nil
}
