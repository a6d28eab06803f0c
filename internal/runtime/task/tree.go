package task

import (
	"slices"
	"strings"
)

// Active is displayed for a parent in planning whose children are under way.
const Active = "active"

// A Row is a task in its place in the hierarchy.
type Row struct {
	*Task
	Depth int
	// Display is the status to show: the task's own, or Active.
	Display string
	// Completed and InArchive count the children that are done: those still among
	// the active tasks, and those in the archive. A missing one is neither.
	Completed, InArchive int
	// WaitsFor are the tasks that keep it from starting. Only Tree sets it.
	WaitsFor []Wait
}

// Tree orders tasks with each parent before its children, and returns those
// that keep accepts. Every task appears once, whatever its links say.
func (s *Store) Tree(tasks []*Task, keep func(Row) bool) []Row {
	byName := indexByName(tasks)
	order := s.Order(tasks)
	rows := make([]Row, 0, len(tasks))
	placed := make(map[*Task]bool, len(tasks))
	var place func(t *Task, depth int)
	place = func(t *Task, depth int) {
		if placed[t] {
			return
		}
		placed[t] = true
		if row := s.row(t, depth, byName); keep(row) {
			if !t.Done() {
				row.WaitsFor = order.WaitsFor(t)
			}
			rows = append(rows, row)
			depth++
		}
		for _, child := range order.children[t] {
			place(child, depth)
		}
	}
	for _, t := range tasks {
		if order.parents[t] == nil {
			place(t, 0)
		}
	}
	for _, t := range tasks { // what is left lies on a cycle
		place(t, 0)
	}
	return rows
}

// Rows is Tree without the hierarchy: the tasks keep their order.
func (s *Store) Rows(tasks []*Task, keep func(Row) bool) []Row {
	byName := indexByName(tasks)
	var rows []Row
	for _, t := range tasks {
		if row := s.row(t, 0, byName); keep(row) {
			rows = append(rows, row)
		}
	}
	return rows
}

func indexByName(tasks []*Task) map[string]*Task {
	byName := make(map[string]*Task, len(tasks))
	for _, t := range tasks {
		byName[t.Name] = t
	}
	return byName
}

// family gives each task at most one parent: the one that it names, else the
// first that lists it. Children keep the order of their parent's list.
func family(tasks []*Task, byName map[string]*Task) (children map[*Task][]*Task, parents map[*Task]*Task) {
	children, parents = map[*Task][]*Task{}, map[*Task]*Task{}
	adopt := func(parent, child *Task) {
		if parent != nil && parents[child] == nil {
			children[parent], parents[child] = append(children[parent], child), parent
		}
	}
	for _, t := range tasks {
		for _, name := range t.Children {
			if child := byName[name]; child != nil && (child.Parent == t.Name || byName[child.Parent] == nil) {
				adopt(t, child)
			}
		}
	}
	for _, t := range tasks {
		adopt(byName[t.Parent], t)
	}
	return children, parents
}

func (s *Store) row(t *Task, depth int, byName map[string]*Task) Row {
	row := Row{Task: t, Depth: depth, Display: t.Status}
	for _, name := range t.Children {
		child := byName[name]
		if child == nil {
			if s.isArchived(name) {
				row.InArchive++
			}
			continue
		}
		if child.Done() {
			row.Completed++
		}
		if t.Is(Planning) && child.Err == nil && !child.Is(Planning) {
			row.Display = Active
		}
	}
	return row
}

// SortByCreation orders tasks by createdAt, since a folder's name has no year.
func SortByCreation(tasks []*Task) {
	slices.SortStableFunc(tasks, func(a, b *Task) int { return strings.Compare(a.CreatedAt, b.CreatedAt) })
}

// AssignedTo reports whether the task is a developer's.
func (t *Task) AssignedTo(developer string) bool {
	return developer != "" && strings.EqualFold(t.Assignee, developer)
}

// Shows reports whether status is the task's own, or the one displayed for it.
func (r Row) Shows(status string) bool { return r.Is(status) || strings.EqualFold(r.Display, status) }
