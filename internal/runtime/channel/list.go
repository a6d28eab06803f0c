package channel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"golang.org/x/sync/errgroup"
)

// Info is a channel's line in a list.
type Info struct {
	Name          string `json:"name"`
	Bucket        string `json:"project"`
	CreatedAt     string `json:"createdAt"`
	Task          string `json:"task,omitzero"`
	Type          string `json:"type"`
	Description   string `json:"description,omitzero"` // the title, if there is one
	WorkersAlive  int    `json:"workersAlive"`
	WorkersTotal  int    `json:"workersTotal"`
	LastEventTime string `json:"lastEventTs"`
	LastEventKind string `json:"lastEventKind"`
	Events        int    `json:"totalEvents"`
	Ephemeral     bool   `json:"ephemeral"`

	Channel Channel `json:"-"`
	// Owner is set for a channel that is not the current project's.
	Owner string `json:"-"`
}

// List describes the channels of a scope, the latest activity first. One that
// cannot be read costs a warning.
func (s *Store) List(scope Scope) []Info {
	infos := []Info{}
	for _, c := range s.Channels(scope) {
		info, err := c.describe()
		if err != nil {
			s.Warn(fmt.Sprintf("skipped channel %s: %v", c.Name(), err))
			continue
		}
		if !s.Owns(c) {
			info.Owner = Owner(c)
		}
		infos = append(infos, info)
	}
	slices.SortStableFunc(infos, func(a, b Info) int { return strings.Compare(b.LastEventTime, a.LastEventTime) })
	return infos
}

func (c Channel) describe() (Info, error) {
	log, err := c.Open()
	if err != nil {
		return Info{}, err
	}
	defer log.Close()
	summary, first, last := c.summarize(log), log.First(), log.Last()
	info := Info{
		Name: c.Name(), Bucket: c.Bucket(), Channel: c, Type: Chat,
		CreatedAt: first.Time, Task: first.Task, Ephemeral: first.Ephemeral,
		Description:   cmp.Or(summary.Title, first.Description),
		LastEventTime: last.Time, LastEventKind: string(last.Kind), Events: summary.Events,
		WorkersAlive: len(c.RunningWorkers()),
	}
	if first.Type == Forum {
		info.Type = Forum
	}
	info.WorkersTotal = max(info.WorkersAlive, len(c.workersWith(PIDFile)))
	return info, log.Err()
}

// A Selector picks channels to prune. One of its tests is set.
type Selector struct {
	All, Empty, Ephemeral bool
	Idle                  *time.Duration
	Keep                  []string
}

// reason says why a channel would be pruned, or nothing if it stays.
func (s Selector) reason(info Info) string {
	last, err := time.Parse(time.RFC3339, info.LastEventTime)
	switch {
	case info.WorkersAlive > 0 || slices.Contains(s.Keep, info.Name):
	case s.All:
		return "all"
	case s.Empty && info.Events <= 1:
		return "empty"
	case s.Ephemeral && info.Ephemeral:
		return "ephemeral"
	case s.Idle != nil && err == nil && time.Since(last) >= *s.Idle:
		return "idle"
	}
	return ""
}

// Prune passes each channel that the selector picks to show, and counts them. With
// remove it deletes each one first; one that cannot be deleted does not stop the rest.
func (s *Store) Prune(scope Scope, selector Selector, remove bool, show func(info Info, reason string)) (count int, err error) {
	for _, info := range s.List(scope) {
		reason := selector.reason(info)
		if reason == "" {
			continue
		}
		if remove {
			if failure := info.Channel.Remove(); failure != nil {
				err = errors.Join(err, failure)
				continue
			}
		}
		show(info, reason)
		count++
	}
	return count, err
}

// removeGrace is how long the workers of a channel that is being removed get to stop by
// themselves.
const removeGrace = 1500 * time.Millisecond

// Remove stops the channel's workers, and deletes it with their worktrees. It refuses while one
// of those holds work that is not merged.
func (c Channel) Remove() error {
	if err := c.checkMerged(); err != nil {
		return err
	}
	var stopping errgroup.Group
	for _, worker := range c.RunningWorkers() {
		stopping.Go(func() error { return worker.stop(removeGrace) })
	}
	if err := stopping.Wait(); err != nil {
		return err
	}
	if err := c.removeWorktrees(); err != nil {
		return err
	}
	// The log goes first: from then on nobody finds the channel. It is renamed, since Windows may
	// still show a deleted file to the waiters that have it open.
	if err := fsx.Rename(c.Path(), c.Path()+".removed"); err != nil && fsx.Exists(c.Path()) {
		return err
	}
	return fsx.RemoveAll(c.Dir)
}
