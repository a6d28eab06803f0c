// Package status says who is doing what in a project: its conversations with their tasks, and
// the workers of its channels.
package status

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/supervisor"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
)

// recent is how long after its channel's last event a worker that no longer runs is still shown.
const recent = time.Hour

// A Report is the state of a project at one moment.
type Report struct {
	Root          string         `json:"root"`
	Conversations []Conversation `json:"conversations"`
	Workers       []Worker       `json:"workers"`
	// Problems are the parts that could not be read.
	Problems []string `json:"problems"`

	// folders are those in which a change may change the report.
	folders []string
}

// A Conversation is one that was at work lately, or that holds a task.
type Conversation struct {
	Key      string    `json:"key"`
	Client   string    `json:"client"`
	Checkout string    `json:"checkout"`
	LastSeen time.Time `json:"lastSeen"`
	Task     *Task     `json:"task"`
}

// A Task is a conversation's current task.
type Task struct {
	Name   string `json:"name"`
	Title  string `json:"title"`
	Status string `json:"status"`
}

// A Worker is a worker's activity. In a worktree, its changed files are those that are not merged.
type Worker struct {
	channel.Activity
	Worktree string `json:"worktree,omitzero"`
	Branch   string `json:"branch,omitzero"`

	problem error
}

// Read reports on the project that dir lies in. Its time does not grow with the number of tasks.
func Read(dir string) (*Report, error) {
	r := &Report{Conversations: []Conversation{}, Workers: []Worker{}, Problems: []string{}}
	store, err := channel.OpenStore(dir, func(problem string) { r.Problems = append(r.Problems, problem) })
	if err != nil {
		return nil, err
	}
	if dir, err = channel.RealPath(dir); err != nil {
		return nil, err
	}
	r.Root = channel.ProjectOf(dir)
	r.readConversations()
	r.readWorkers(store)
	return r, nil
}

func (r *Report) readConversations() {
	tasks := task.Open(r.Root)
	r.folders = append(r.folders, tasks.ConversationFolders()...)
	for _, c := range tasks.Conversations() {
		if c.Key.Platform() == supervisor.KeyPlatform || !c.Live() && (c.Current.Path == "" || c.Current.Stale) {
			continue
		}
		shown := Conversation{Key: string(c.Key), Client: c.Key.Platform(), Checkout: c.Checkout}
		shown.LastSeen = c.LastSeen.Truncate(time.Second)
		if t := cmp.Or(c.Current.Task, c.Current.Damaged); t != nil {
			shown.Task = &Task{Name: t.Name, Title: t.Title, Status: t.Status}
			r.folders = append(r.folders, t.Abs(""))
		}
		r.Conversations = append(r.Conversations, shown)
	}
}

func (r *Report) readWorkers(store *channel.Store) {
	type found struct {
		channel.Activity
		in     channel.Channel
		lately bool
	}
	var all []found
	r.folders = append(r.folders, store.Folders()...)
	for _, c := range store.Channels(channel.ProjectScope) {
		r.folders = append(r.folders, c.Dir)
		log, err := os.Stat(c.Path())
		lately := err == nil && time.Since(log.ModTime()) < recent
		if !lately && len(c.RunningWorkers())+len(c.WorkersInWorktrees()) == 0 {
			continue
		}
		activities, err := c.Activities()
		if err != nil {
			r.Problems = append(r.Problems, fmt.Sprintf("channel %s: %v", c.Name(), fsx.Cause(err)))
		}
		for _, activity := range activities {
			all = append(all, found{activity, c, lately})
		}
	}
	for i, w := range parallel.Map(all, func(f found) Worker { return withWorktree(f.in, f.Activity) }) {
		if w.problem != nil {
			r.Problems = append(r.Problems, fmt.Sprintf("%s/%s: %v", w.Channel, w.Name, w.problem))
		}
		if w.Worktree != "" { // a commit there, or a merge into the checkout, writes in git's folders
			checkout := git.Locate(w.Worktree)
			r.folders = append(r.folders, checkout.GitDir, checkout.CommonDir)
		}
		if all[i].lately || w.running() || w.Worktree != "" && len(w.Changed) > 0 {
			r.Workers = append(r.Workers, w)
		}
	}
	slices.SortStableFunc(r.Workers, func(a, b Worker) int { return cmp.Compare(a.rank(), b.rank()) })
}

func withWorktree(c channel.Channel, activity channel.Activity) Worker {
	w := Worker{Activity: activity}
	if w.Task != "" {
		w.Task = filepath.Base(w.Task)
	}
	place, err := c.Worker(w.Name).Workplace()
	if w.problem = err; place == nil || !place.Exists() {
		return w
	}
	changed, err := c.Worker(w.Name).KnownChanges(place, w.State == channel.Stopped)
	w.Worktree, w.Branch, w.Changed, w.problem = place.Dir, place.Branch, append(w.Changed, changed...), err
	slices.Sort(w.Changed)
	w.Changed = slices.Compact(w.Changed)
	return w
}

func (w Worker) running() bool { return w.State != channel.Stopped && w.State != channel.Asleep }

// rank puts the workers that run before the others, which a small screen may leave out.
func (w Worker) rank() int {
	if w.running() {
		return 0
	}
	return 1
}

// shortKey is enough of a conversation's key to tell it from others. Ids that begin with the
// time differ most at their end.
func (c Conversation) shortKey() string {
	const length = 8
	id := strings.TrimPrefix(c.Key, c.Client+"_")
	if id == c.Key {
		return id
	}
	return c.Client + " " + id[max(0, len(id)-length):]
}
