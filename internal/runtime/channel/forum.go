package channel

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

const (
	actionOpened    = "opened"
	actionComment   = "comment"
	actionStatus    = "status"
	actionLabels    = "labels"
	actionAssignees = "assignees"
	actionSummary   = "summary"
	actionProcessed = "processed"
	actionRename    = "rename"
)

// ErrNoThread means that no thread has or had a key.
var ErrNoThread = errors.New("there is no thread")

// PostActions are what a post can do to a thread.
func PostActions() []string {
	return []string{actionOpened, actionComment, actionStatus, actionLabels, actionAssignees, actionSummary, actionProcessed}
}

// A Thread is the state that a thread's events add up to.
type Thread struct {
	Key         string                  `json:"thread"`
	Title       string                  `json:"title,omitzero"`
	Status      string                  `json:"status"`
	Labels      []string                `json:"labels"`
	Assignees   []string                `json:"assignees"`
	Description string                  `json:"description,omitzero"`
	Context     []eventlog.ContextEntry `json:"context,omitempty"`
	Summary     string                  `json:"summary,omitzero"`
	OpenedAt    string                  `json:"openedAt"`
	UpdatedAt   string                  `json:"updatedAt"`
	LastSeq     int64                   `json:"lastSeq"`
	Comments    int                     `json:"comments"`
	// Aliases are its earlier keys, which still reach it.
	Aliases []string `json:"aliases"`

	offsets []int64 // of its events
}

type board struct {
	threads []*Thread
	byKey   map[string]*Thread
}

func (c Channel) readBoard(log *eventlog.Reader) (*board, error) {
	if log.First().Type != Forum {
		return nil, fmt.Errorf("channel %s is a chat; threads need one created with --type forum", c.Name())
	}
	b := &board{byKey: map[string]*Thread{}}
	for record := range log.Forward(0) {
		if record.Kind == eventlog.Thread || record.Kind == eventlog.Context {
			b.apply(record.Event(), record.Offset)
		}
	}
	return b, log.Err()
}

func (b *board) apply(event *eventlog.Event, offset int64) {
	t := b.byKey[event.Thread]
	if event.Thread == "" || t == nil && event.Kind == eventlog.Context {
		return
	}
	if t == nil {
		t = &Thread{
			Key: event.Thread, Status: "open", OpenedAt: event.Time, Labels: []string{},
			Assignees: []string{}, Aliases: []string{},
		}
		b.threads, b.byKey[t.Key] = append(b.threads, t), t
	}
	t.UpdatedAt, t.LastSeq, t.offsets = event.Time, event.Seq, append(t.offsets, offset)
	switch owner := b.byKey[event.NewThread]; {
	case event.Kind == eventlog.Context:
		t.Context = changeContext(t.Context, event.Action, event.Context)
	case event.Action != actionRename:
		t.apply(event)
	case event.NewThread != "" && (owner == nil || owner == t):
		t.Aliases = slices.DeleteFunc(append(t.Aliases, t.Key), func(key string) bool { return key == event.NewThread })
		t.Key, b.byKey[event.NewThread] = event.NewThread, t
	}
}

func (t *Thread) apply(post *eventlog.Event) {
	switch post.Action {
	case actionOpened:
		t.Status = cmp.Or(post.Status, "open")
		t.Title, t.Description = cmp.Or(post.Title.Text, t.Title), cmp.Or(post.Description, t.Description)
		t.Labels, t.Assignees = suppliedOr(post.Labels, t.Labels), suppliedOr(post.Assignees, t.Assignees)
		t.Context = suppliedOr(changeContext(nil, ContextAdd, post.Context), t.Context)
	case actionComment:
		t.Comments++
	case actionStatus:
		t.Status = cmp.Or(post.Status, t.Status)
	case actionLabels:
		t.Labels = suppliedOr(post.Labels, t.Labels)
	case actionAssignees:
		t.Assignees = suppliedOr(post.Assignees, t.Assignees)
	case actionSummary:
		t.Summary = cmp.Or(post.Summary, t.Summary)
	case actionProcessed:
		t.Status = cmp.Or(post.Status, actionProcessed)
	}
}

// suppliedOr prefers a list that was supplied, even an empty one.
func suppliedOr[T any](supplied, old []T) []T {
	if supplied != nil {
		return supplied
	}
	return old
}

func (b *board) find(key string) (*Thread, error) {
	if t := b.byKey[key]; t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("%w %q; `channel forum` lists them and `channel post NAME opened` starts one", ErrNoThread, key)
}

// Threads returns a forum's threads, the latest activity first.
func (c Channel) Threads() ([]*Thread, error) {
	log, err := c.Open()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	b, err := c.readBoard(log)
	if err != nil {
		return nil, err
	}
	latest := func(t *Thread) int64 { return t.offsets[len(t.offsets)-1] }
	slices.SortFunc(b.threads, func(a, b *Thread) int { return cmp.Compare(latest(b), latest(a)) })
	return b.threads, nil
}

// Thread returns the thread that has or had a key, with its events.
func (c Channel) Thread(key string) (*Thread, []eventlog.Record, error) {
	log, err := c.Open()
	if err != nil {
		return nil, nil, err
	}
	defer log.Close()
	t, err := c.findThread(log, key)
	if err != nil {
		return nil, nil, err
	}
	var timeline []eventlog.Record
	for record := range log.Forward(t.offsets[0]) {
		if record.Offset == t.offsets[len(timeline)] {
			kept := *record
			kept.Line = slices.Clone(record.Line)
			if timeline = append(timeline, kept); len(timeline) == len(t.offsets) {
				break
			}
		}
	}
	return t, timeline, log.Err()
}

func (c Channel) findThread(log *eventlog.Reader, key string) (*Thread, error) {
	b, err := c.readBoard(log)
	if err != nil {
		return nil, err
	}
	return b.find(key)
}

// Post appends an event to a thread. Only "opened" can start one.
func (c Channel) Post(post eventlog.Event, warn func(string)) (eventlog.Record, error) {
	post.Kind = eventlog.Thread
	if post.Action == actionOpened && post.Thread == "" {
		post.Thread = "thread-" + strconv.FormatInt(time.Now().UnixMilli(), 36)
	}
	if flag := missingFlag(&post); flag != "" {
		return eventlog.Record{}, exit.Errorf(exit.Usage, "a post of %q needs --%s", post.Action, flag)
	}
	if err := checkContext(post.Context); err != nil {
		return eventlog.Record{}, err
	}
	return c.write(post, func(log *eventlog.Reader) error {
		b, err := c.readBoard(log)
		if err != nil {
			return err
		}
		_, unknown := b.find(post.Thread)
		switch {
		case post.Action != actionOpened:
			return unknown
		case unknown != nil:
			return CheckName("thread", post.Thread)
		}
		warn(fmt.Sprintf("thread %s exists; this opens it again and replaces the fields given", post.Thread))
		return nil
	})
}

// missingFlag names what a post lacks to have any effect.
func missingFlag(post *eventlog.Event) string {
	switch {
	case post.Thread == "":
		return "thread"
	case post.Action == actionComment && post.Text == "":
		return "text"
	case post.Action == actionStatus && post.Status == "",
		post.Action == actionLabels && post.Labels == nil,
		post.Action == actionAssignees && post.Assignees == nil,
		post.Action == actionSummary && post.Summary == "":
		return post.Action
	}
	return ""
}

// RenameThread gives a thread a new key. The old one stays as an alias.
func (c Channel) RenameThread(by, key, newKey string) (eventlog.Record, error) {
	if err := CheckName("thread", newKey); err != nil {
		return eventlog.Record{}, err
	}
	rename := eventlog.Event{Kind: eventlog.Thread, By: by, Action: actionRename, Thread: key, NewThread: newKey}
	return c.write(rename, func(log *eventlog.Reader) error {
		b, err := c.readBoard(log)
		if err != nil {
			return err
		}
		t, err := b.find(key)
		switch owner := b.byKey[newKey]; {
		case err != nil:
			return err
		case t.Key == newKey:
			return errors.New("the thread has that key already")
		case owner != nil && owner != t:
			return fmt.Errorf("the key %q belongs to thread %s", newKey, owner.Key)
		}
		return nil
	})
}
