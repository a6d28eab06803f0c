package channel

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// The states of a worker.
const (
	Working = "working"
	Idle    = "idle"
	Asking  = "asking" // it has asked a question, and has had no message since
	Asleep  = "asleep" // it was stopped for idleness, and a message wakes it
	Stopped = "stopped"
)

// keptRefusals is how many of a worker's latest refused calls its Activity lists.
const keptRefusals = 10

// An Activity is what a worker is doing, and has done in its conversation.
type Activity struct {
	Channel  string `json:"channel"`
	Name     string `json:"worker"`
	Provider string `json:"provider"`
	Task     string `json:"task,omitzero"`
	State    string `json:"state"`
	// StopReason says why a stopped worker ended.
	StopReason string `json:"stopReason,omitzero"`
	// Tool is the latest call of the open turn.
	Tool     *eventlog.Call `json:"tool,omitzero"`
	Question string         `json:"question,omitzero"`
	Queue    int            `json:"queue"`
	Tokens   int64          `json:"tokens,omitzero"`
	CostUSD  float64        `json:"costUsd,omitzero"`
	// Changed are the files that its editing tools were used on; in a worktree, during the open turn.
	Changed      []string        `json:"changedFiles"`
	RefusedCount int             `json:"refusedCount"`
	Refused      []eventlog.Call `json:"refused"`
}

// activityState is the part of a workerState that only an Activity needs. Most of it is offsets
// in the log, so that reading a long log parses few events.
type activityState struct {
	Spawn, LatestCall, Verdict, Question int64
	Refusals                             []int64
	RefusedCount                         int
	// Edits counts the calls that edit each file, less those that were refused.
	Edits map[string]int
}

func (a *activityState) noteCall(record *eventlog.Record) {
	change := 1
	if isRefusal(record) {
		a.Refusals = append(a.Refusals[max(0, len(a.Refusals)-keptRefusals+1):], record.Offset)
		a.RefusedCount++
		change = -1
	} else {
		a.LatestCall = record.Offset
	}
	if !bytes.Contains(record.Line, []byte(`"edits":`)) {
		return
	}
	if a.Edits == nil {
		a.Edits = map[string]int{}
	}
	for _, file := range callOf(record.Event()).Edits {
		a.Edits[file] += change
	}
}

// Activities describes each worker that was ever spawned in the channel, by name.
func (c Channel) Activities() ([]Activity, error) {
	log, err := c.Open()
	if err != nil {
		return nil, err
	}
	defer log.Close()
	var activities []Activity
	workers := c.summarize(log).Workers
	queues := map[string]*Queue{}
	for _, name := range slices.Sorted(maps.Keys(workers)) {
		worker, state := c.Worker(name), workers[name]
		activity := worker.activity(log, state)
		if activities = append(activities, activity); activity.State != Stopped {
			queues[name] = worker.NewQueue(state.Broadcasts, state.SpawnedAt)
		}
	}
	fillQueues(log, queues)
	for i, activity := range activities {
		if queue := queues[activity.Name]; queue != nil {
			activities[i].Queue = queue.length(workers[activity.Name])
		}
	}
	return activities, log.Err()
}

func (w Worker) activity(log *eventlog.Reader, state *workerState) Activity {
	spawn, verdict := log.At(state.Spawn), log.At(state.Verdict)
	a := Activity{
		Channel: w.Channel.Name(), Name: w.Name, Provider: spawn.Provider, Task: spawn.Task, State: Idle,
		Tokens: verdict.Tokens, CostUSD: verdict.CostUSD, Question: log.At(state.Question).Text,
		Changed: []string{}, Refused: []eventlog.Call{}, RefusedCount: state.RefusedCount,
	}
	for _, file := range slices.Sorted(maps.Keys(state.Edits)) {
		if state.Edits[file] > 0 {
			a.Changed = append(a.Changed, file)
		}
	}
	for _, offset := range state.Refusals {
		a.Refused = append(a.Refused, callOf(log.At(offset)))
	}
	switch {
	case state.Stopped && w.CanWake():
		a.State = Asleep
	case state.Stopped || w.vanished():
		a.State, a.StopReason = Stopped, cmp.Or(state.StopReason, Crash)
	case state.OpenTurn != 0:
		if a.State = Working; state.LatestCall != 0 {
			a.Tool = new(callOf(log.At(state.LatestCall)))
		}
	case a.Question != "":
		a.State = Asking
	}
	return a
}

func (w Worker) queueLength(log *eventlog.Reader, state *workerState) int {
	queue := w.NewQueue(state.Broadcasts, state.SpawnedAt)
	fillQueues(log, map[string]*Queue{w.Name: queue})
	return queue.length(state)
}

func (q *Queue) length(state *workerState) int {
	// An interrupt overtakes messages, and the cursor stays behind those.
	taken := func(input Input) bool { return input.Seq <= state.LatestTurn }
	return len(q.Messages) + len(slices.DeleteFunc(q.Interrupts, taken))
}

// Busy reports whether the worker is in a turn, or about to begin one.
func (w Worker) Busy() (bool, error) {
	log, err := w.Channel.Open()
	if err != nil {
		return false, err
	}
	defer log.Close()
	state := w.Channel.summarize(log).Workers[w.Name]
	return state != nil && !state.Stopped && w.Running() && (state.OpenTurn != 0 || w.queueLength(log, state) > 0), nil
}
