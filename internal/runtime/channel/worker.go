package channel

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// InboxPolicy says which messages a worker takes as work.
type InboxPolicy string

// The inbox policies.
const (
	ExplicitOnly         InboxPolicy = "explicitOnly"
	BroadcastAndExplicit InboxPolicy = "broadcastAndExplicit"
)

// A WorkerFile is the ending of one of a worker's files in the channel's folder.
type WorkerFile string

// The files of a running worker.
const (
	PIDFile       WorkerFile = ".pid" // the supervisor's
	WorkerPIDFile WorkerFile = ".worker-pid"
	ConfigFile    WorkerFile = ".config"
	PromptFile    WorkerFile = ".system-prompt.md"
	// StopFile asks the worker to stop, and holds the reason. We never signal a pid read from
	// a file, since another process may have that pid by now.
	StopFile WorkerFile = ".shutdown-reason"
	// Outbox is a folder for the messages of a worker that cannot write the log.
	Outbox WorkerFile = ".outbox"
)

// The files that outlast a worker.
const (
	// AliveFile is locked for as long as any of the worker's processes run.
	AliveFile   WorkerFile = ".alive"
	CursorFile  WorkerFile = ".inbox-cursor"
	SessionFile WorkerFile = ".session-id"
	ThreadFile  WorkerFile = ".thread-id"
	LogFile     WorkerFile = ".log"
	// WakeFile says how to start a worker again that was stopped for idleness.
	WakeFile WorkerFile = ".wake"
	// WorktreeFile holds a Workplace, once that is whole.
	WorktreeFile WorkerFile = ".worktree"
	// ChangesFile caches the names of the files that are changed in its worktree.
	ChangesFile WorkerFile = ".changes"
	// StartLock is held while the worker is spawned or woken.
	StartLock WorkerFile = ".start-lock"
)

// Why a worker is stopped.
const (
	ExplicitKill = "explicit-kill"
	ForcedKill   = "forced-kill" // an ExplicitKill that does not ask first
	Timeout      = "timeout"
	IdleTimeout  = "idle-timeout"
	Crash        = "crash"
)

const (
	// killGrace gives a supervisor time to ask its client to stop and then to kill it.
	killGrace = 8 * time.Second
	// forceDeadline is how long killed processes may take to disappear.
	forceDeadline = 10 * time.Second
)

// A Worker is a name in a channel that a client may be running under.
type Worker struct {
	Channel Channel
	Name    string
}

// Worker returns the channel's worker of that name, whether or not it exists.
func (c Channel) Worker(name string) Worker { return Worker{c, name} }

// File is the path of one of the worker's files.
func (w Worker) File(ending WorkerFile) string {
	return filepath.Join(w.Channel.Dir, w.Name+string(ending))
}

// Write sets the content of one of the worker's files.
func (w Worker) Write(ending WorkerFile, content string) error {
	return os.WriteFile(w.File(ending), []byte(content), 0o600)
}

// Read returns the content of one of the worker's files, or nothing.
func (w Worker) Read(ending WorkerFile) string {
	data, _ := os.ReadFile(w.File(ending))
	return strings.TrimSpace(string(data))
}

func (w Worker) has(ending WorkerFile) bool {
	return fsx.Exists(w.File(ending)) && isFileName(w.Name)
}

// Tidy removes the files of a worker that has stopped.
func (w Worker) Tidy() {
	for _, ending := range []WorkerFile{PIDFile, WorkerPIDFile, ConfigFile, PromptFile, StopFile} {
		_ = fsx.Remove(w.File(ending)) // not every worker has each
	}
	_ = os.RemoveAll(w.File(Outbox))
}

// Running reports whether the worker's processes exist.
func (w Worker) Running() bool {
	if !isFileName(w.Name) {
		return false
	}
	probe := flock.New(w.File(AliveFile), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

func (c Channel) workersWith(ending WorkerFile) []Worker {
	var workers []Worker
	entries, _ := os.ReadDir(c.Dir) // a channel that is gone has no workers
	for _, entry := range entries {
		if name, ok := strings.CutSuffix(entry.Name(), string(ending)); ok {
			workers = append(workers, c.Worker(name))
		}
	}
	return workers
}

// RunningWorkers lists the workers whose processes exist.
func (c Channel) RunningWorkers() []Worker {
	var running []Worker
	for _, worker := range c.workersWith(AliveFile) {
		if worker.Running() {
			running = append(running, worker)
		}
	}
	return running
}

// CanWake reports whether the worker was stopped for idleness, and a message would start it again.
func (w Worker) CanWake() bool { return w.has(WakeFile) }

// AwaitExit waits for the processes of a worker that is stopping by itself.
func (w Worker) AwaitExit() { w.awaitExit(killGrace) }

// Kill stops the worker for good, and returns when all its processes are gone.
func (w Worker) Kill(force bool) error {
	switch {
	case w.CanWake():
		w.AwaitExit()
		return fsx.Remove(w.File(WakeFile))
	case w.Running() && force:
		return w.stop(0)
	case w.Running():
		return w.stop(killGrace)
	case !w.has(PIDFile):
		return fmt.Errorf("worker %q is not running in channel %s", w.Name, w.Channel.Name())
	}
	w.Tidy()
	return w.Finish(eventlog.Event{
		Kind: eventlog.Error, By: eventlog.CommandPrefix + "kill", Worker: w.Name,
		Message: "its supervisor had already gone",
	})
}

func (w Worker) stop(grace time.Duration) error {
	if grace > 0 {
		if err := w.Write(StopFile, ExplicitKill); err != nil || w.awaitExit(grace) {
			return err
		}
	}
	if err := w.Write(StopFile, ForcedKill); err != nil || w.awaitExit(forceDeadline) {
		return err
	}
	return fmt.Errorf("worker %q does not stop; see %s", w.Name, w.File(LogFile))
}

func (w Worker) awaitExit(limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	probe := flock.New(w.File(AliveFile), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	_, err := probe.TryRLockContext(ctx, 5*time.Millisecond)
	return !errors.Is(err, context.DeadlineExceeded)
}

// Killed is the event by which a supervisor says that it stopped the worker.
func (w Worker) Killed(reason, signal string) eventlog.Event {
	return eventlog.Event{
		Kind: eventlog.Killed, By: eventlog.SupervisorPrefix + w.Name, Worker: w.Name, Reason: reason, Signal: signal,
	}
}

// TurnEvent is an event about the worker's turn on the numbered input.
func (w Worker) TurnEvent(kind eventlog.Kind, input int64, outcome string) eventlog.Event {
	return eventlog.Event{
		Kind: kind, By: w.Name, Worker: w.Name, InputSeq: input,
		TurnID: "msg:" + strconv.FormatInt(input, 10), Outcome: outcome,
	}
}

// Finish records the worker's end and closes its open turn. Several processes may notice the
// end; only the first writes.
func (w Worker) Finish(end eventlog.Event) error {
	return w.finishIf(func() bool { return true }, end)
}

// FallAsleep records a stop for idleness and saves how to wake the worker, unless the log has
// grown past seen. Senders take the same lock, so each finds the worker either awake or asleep.
func (w Worker) FallAsleep(seen int64, end eventlog.Event, wake any) (asleep bool, err error) {
	records, err := w.Channel.Update(func(log *eventlog.Reader, _ int64) ([]eventlog.Event, error) {
		if log.End() > seen {
			return nil, nil
		}
		return []eventlog.Event{end}, w.Save(WakeFile, wake)
	})
	return len(records) > 0, err
}

func (w Worker) finishIf(ended func() bool, end eventlog.Event) error {
	_, err := w.Channel.Update(func(log *eventlog.Reader, _ int64) ([]eventlog.Event, error) {
		state := w.Channel.summarize(log).Workers[w.Name]
		switch {
		case state == nil || state.Stopped || !ended():
			return nil, nil
		case state.OpenTurn == 0:
			return []eventlog.Event{end}, nil
		case end.Kind != eventlog.Killed:
			return []eventlog.Event{end, w.TurnEvent(eventlog.TurnFinished, state.OpenTurn, eventlog.OutcomeError)}, nil
		case end.Reason == Crash:
			return []eventlog.Event{w.TurnEvent(eventlog.TurnFinished, state.OpenTurn, eventlog.OutcomeError), end}, nil
		}
		return []eventlog.Event{w.TurnEvent(eventlog.TurnFinished, state.OpenTurn, eventlog.OutcomeAborted), end}, nil
	})
	return err
}

// vanished reports whether we started the worker and none of its processes is
// left. It is false for a worker that Trellis started, which holds no lock to test.
func (w Worker) vanished() bool { return w.has(AliveFile) && !w.Running() }

// recordCrash records the end of a worker whose processes all died at once, as in a reboot.
func (w Worker) recordCrash() error { return w.finishIf(w.vanished, w.Killed(Crash, "")) }
