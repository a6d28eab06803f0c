package supervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// Start plans a worker and starts it in a channel. A worker that is asleep under the same name
// goes on with its conversation, if its client and folder are the same.
func Start(ctx context.Context, c channel.Channel, request Request, warn func(string)) (Started, error) {
	return start(ctx, c, request, warn, false)
}

func start(ctx context.Context, c channel.Channel, request Request, warn func(string), waking bool) (Started, error) {
	setting, err := SettingOf(c)
	if err != nil {
		return Started{}, err
	}
	var warnings []string // held back, as it may be planned again in its worktree
	plan, err := Prepare(request, setting, func(warning string) { warnings = append(warnings, warning) })
	if err == nil {
		place, _ := c.Worker(plan.Name).Workplace() // a damaged record is reported with --worktree
		request.Worktree = request.Worktree || place != nil && place.Exists()
	}
	if err != nil || !request.Worktree {
		for _, warning := range warnings {
			warn(warning)
		}
	}
	if err != nil {
		return Started{}, err
	}
	worker := c.Worker(plan.Name)
	unlock, err := fsx.Lock(worker.File(channel.StartLock))
	if err != nil {
		return Started{}, err
	}
	defer unlock()
	sleeper, asleep := readSleeper(worker)
	if asleep {
		worker.AwaitExit()
	} else if waking {
		return Started{}, nil // another command has woken it
	}
	if err := checkNotRunning(worker); err != nil {
		return Started{}, err
	}
	if request.Worktree {
		if plan, err = planInWorktree(worker, plan, request, setting, warn); err != nil {
			return Started{}, err
		}
	}
	// The worker itself may have edited the files that give it its rights.
	if waking && plan.Rights != sleeper.Rights {
		return Started{}, errors.New("its rules, tools or provider have changed; review that and spawn it again")
	}
	if asleep && plan.Resume == "" && sleeper.continuesIn(plan) {
		plan.Resume = sleeper.Request.Resume
		warn(fmt.Sprintf("%s goes on with the conversation that it had before it was idle; `channel kill` ends that", plan.Name))
	}
	return plan.Spawn(ctx, c)
}

func checkNotRunning(worker channel.Worker) error {
	if worker.Running() {
		return fmt.Errorf("worker %q is already running in channel %s", worker.Name, worker.Channel.Name())
	}
	return nil
}

// A sleeper is what is kept of a worker that was stopped for idleness. It holds the request
// rather than the plan, so that each check of a spawn is made again as the worker wakes.
type sleeper struct {
	Request       Request
	Provider, Dir string
	Rights        string
	// Deadline is the end of the lifetime that it was spawned with, if it has one.
	Deadline time.Time `json:",omitzero"`
}

func (s sleeper) continuesIn(plan *Plan) bool {
	return s.Request.Resume != "" && s.Provider == plan.Provider && s.Dir == plan.Dir
}

func readSleeper(worker channel.Worker) (s sleeper, asleep bool) {
	return s, worker.CanWake() && json.Unmarshal([]byte(worker.Read(channel.WakeFile)), &s) == nil
}

// Deliver sends a message, and starts each recipient again that was stopped for idleness. One that
// cannot be started is an error if the message needs it running, and otherwise a warning.
//
// A message that needs an answer must be for running workers, unless a worker sends it. Then it is
// a question, whose reply will be that worker's next input.
func Deliver(ctx context.Context, c channel.Channel, m channel.Message, needsAnswer bool,
	outdated func(root string) ([]string, error), warn func(string),
) (sent *eventlog.Record, failures error) {
	self, isWorker := c.Self()
	notRunning := func(name string) bool { return !c.Worker(name).Running() }
	m.Question = needsAnswer && isWorker && slices.ContainsFunc(m.To, notRunning)
	if needsAnswer && !m.Question {
		m.Mode = channel.RequireRunningWorker
	}
	if isWorker {
		sent, failures = self.Say(ctx, m)
	} else {
		sent, failures = c.Send(m)
	}
	if sent == nil {
		return nil, failures
	}
	for _, name := range m.To {
		worker := c.Worker(name)
		s, asleep := readSleeper(worker)
		if !asleep {
			continue
		}
		s.Request.Outdated = outdated
		err := s.wake(ctx, worker, warn)
		if err == nil {
			warn(fmt.Sprintf("%s had been stopped as idle, and now resumes its conversation", name))
			continue
		}
		err = fmt.Errorf("worker %q was stopped as idle, and cannot resume: %w", name, err)
		if m.Mode == channel.RequireRunningWorker {
			failures = errors.Join(failures, err, worker.Withdraw(sent))
		} else {
			warn(err.Error())
		}
	}
	return sent, failures
}

func (s sleeper) wake(ctx context.Context, worker channel.Worker, warn func(string)) error {
	if os.Getenv(channel.EnvAs) != "" && os.Getenv(channel.EnvAs) != s.Request.By {
		return errors.New("a worker wakes only those that it spawned")
	}
	if !s.Deadline.IsZero() {
		if s.Request.Timeout = time.Until(s.Deadline); s.Request.Timeout < time.Millisecond {
			return errors.New("its --timeout has passed; spawn it again")
		}
	}
	_, err := start(ctx, worker.Channel, s.Request, warn, true)
	return err
}
