// Package eventlog stores a channel's events as JSON lines that any number of
// processes append to and read at once.
package eventlog

import (
	"encoding/json"
	"strings"
)

// Kind is what an event says.
type Kind string

// The kinds that this program writes.
const (
	Create             Kind = "create"
	Message            Kind = "message"
	Undeliverable      Kind = "undeliverable"
	Spawned            Kind = "spawned"
	TurnStarted        Kind = "turn_started"
	Progress           Kind = "progress"
	Done               Kind = "done"
	Error              Kind = "error"
	TurnFinished       Kind = "turn_finished"
	InterruptRequested Kind = "interrupt_requested"
	Interrupted        Kind = "interrupted"
	Warning            Kind = "supervisor_warning"
	Killed             Kind = "killed"
	Thread             Kind = "thread"
	Context            Kind = "context"
	Channel            Kind = "channel"
)

// Kinds lists every kind, with those that only other writers use.
func Kinds() []Kind {
	return []Kind{Create, Message, Undeliverable, Spawned, TurnStarted, Progress, Done, Error, TurnFinished,
		InterruptRequested, Interrupted, Warning, Killed, Thread, Context, Channel,
		"join", "leave", "respawned", "waiting", "awake"}
}

// Authors that are not people or agents.
const (
	SupervisorPrefix = "supervisor:"
	CommandPrefix    = "cli:"
)

func byRuntime(author string) bool {
	return strings.HasPrefix(author, SupervisorPrefix) || strings.HasPrefix(author, CommandPrefix)
}

// FromCommand is the Origin of an event that somebody's command wrote.
const FromCommand = "cli"

// The outcomes of a turn.
const (
	OutcomeDone    = "done"
	OutcomeError   = "error"
	OutcomeAborted = "aborted"
)

// An Event is one line of the log. Each kind uses a few of the fields. Kind
// and By come first, and Seq and Time last, so a reader finds them without
// parsing the line.
type Event struct {
	Kind Kind   `json:"kind"`
	By   string `json:"by"`

	// A channel's beginning.
	Cwd       string `json:"cwd,omitzero"`
	Root      string `json:"root,omitzero"` // the project that owns the channel
	Scope     string `json:"scope,omitzero"`
	Type      string `json:"type,omitzero"`
	Task      string `json:"task,omitzero"`
	Project   string `json:"project,omitzero"`
	Ephemeral bool   `json:"ephemeral,omitzero"`

	// What people write.
	Target        string         `json:"target,omitzero"`
	Action        string         `json:"action,omitzero"`
	Thread        string         `json:"thread,omitzero"`
	NewThread     string         `json:"newThread,omitzero"`
	Title         Title          `json:"title,omitzero"`
	Text          string         `json:"text,omitzero"`
	To            Recipients     `json:"to,omitzero"`
	Question      bool           `json:"question,omitzero"` // a worker's message that needs an answer
	Description   string         `json:"description,omitzero"`
	Status        string         `json:"status,omitzero"`
	Labels        []string       `json:"labels,omitzero"`
	Assignees     []string       `json:"assignees,omitzero"`
	Summary       string         `json:"summary,omitzero"`
	Context       []ContextEntry `json:"context,omitzero"`
	LinkedContext []ContextEntry `json:"linkedContext,omitzero"` // Context, in old logs
	TargetWorker  string         `json:"targetWorker,omitzero"`
	MessageSeq    int64          `json:"messageSeq,omitzero"`

	// A worker's beginning.
	As          string   `json:"as,omitzero"`
	Provider    string   `json:"provider,omitzero"`
	PID         int      `json:"pid,omitzero"`
	InboxPolicy string   `json:"inboxPolicy,omitzero"`
	Agent       string   `json:"agent,omitzero"`
	Files       []string `json:"files,omitzero"`
	Manifests   []string `json:"manifests,omitzero"`
	Sandbox     string   `json:"sandbox,omitzero"`
	Guarantee   string   `json:"guarantee,omitzero"`
	SessionID   string   `json:"sessionId,omitzero"`
	Branch      string   `json:"branch,omitzero"` // of its worktree

	// Its turns and its end.
	Worker        string          `json:"worker,omitzero"`
	InputSeq      int64           `json:"inputSeq,omitzero"`
	TurnID        string          `json:"turnId,omitzero"`
	Reason        string          `json:"reason,omitzero"`
	Message       string          `json:"message,omitzero"`
	Method        string          `json:"method,omitzero"`
	Outcome       string          `json:"outcome,omitzero"`
	Signal        string          `json:"signal,omitzero"`
	Detail        json.RawMessage `json:"detail,omitzero"`
	DurationMS    float64         `json:"duration_ms,omitzero"`
	CostUSD       float64         `json:"total_cost_usd,omitzero"`
	Tokens        int64           `json:"total_tokens,omitzero"`
	NumTurns      int             `json:"num_turns,omitzero"`
	TimeoutMS     int64           `json:"timeout_ms,omitzero"`
	IdleTimeoutMS int64           `json:"idle_timeout_ms,omitzero"`
	RemainingMS   int64           `json:"remaining_ms,omitzero"`
	Synthesized   bool            `json:"synthesized,omitzero"`
	*Exit

	Meta   json.RawMessage `json:"meta,omitzero"`
	Origin string          `json:"origin,omitzero"`
	Seq    int64           `json:"seq"`
	Time   string          `json:"ts"`
}

// Exit is how a worker's process ended: one field is null.
type Exit struct {
	ExitCode   *int    `json:"exit_code"`
	ExitSignal *string `json:"exit_signal"`
}

// About names the worker that a worker's or a supervisor's event concerns.
func (e *Event) About() string {
	switch {
	case e.Worker != "":
		return e.Worker
	case e.As != "":
		return e.As
	}
	return strings.TrimPrefix(e.By, SupervisorPrefix)
}

// EndsWorker reports whether the worker that the event is about has stopped.
func (e *Event) EndsWorker() bool {
	if e.Kind == Error && byRuntime(e.By) {
		return true
	}
	return e.Kind == Killed || e.Synthesized && (e.Kind == Done || e.Kind == Error)
}

// A ContextEntry is a file's path or a piece of text that goes with a channel
// or a thread.
type ContextEntry struct {
	Type string `json:"type"` // "file" or "raw"
	Path string `json:"path,omitzero"`
	Text string `json:"text,omitzero"`
}

// Recipients are stored as a string when there is one, else as a list.
type Recipients []string

// IsZero leaves a broadcast without the field.
func (r Recipients) IsZero() bool { return len(r) == 0 }

// MarshalJSON implements json.Marshaler.
func (r Recipients) MarshalJSON() ([]byte, error) {
	if len(r) == 1 {
		return json.Marshal(r[0])
	}
	return json.Marshal([]string(r))
}

// UnmarshalJSON implements json.Unmarshaler. A value of another type names
// nobody, and does not cost the reader the rest of the event.
func (r *Recipients) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = []byte("[" + string(data) + "]")
	}
	_ = json.Unmarshal(data, (*[]string)(r))
	return nil
}

// A Title is absent, cleared (null) or set.
type Title struct {
	Given bool
	Text  string
}

// MarshalJSON implements json.Marshaler.
func (t Title) MarshalJSON() ([]byte, error) {
	if t.Text == "" {
		return []byte("null"), nil
	}
	return json.Marshal(t.Text)
}

// UnmarshalJSON implements json.Unmarshaler. Anything but text clears.
func (t *Title) UnmarshalJSON(data []byte) error {
	t.Given = true
	_ = json.Unmarshal(data, &t.Text)
	return nil
}
