package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
)

// The hidden channel commands that run Keep and Supervise.
const (
	KeeperCommand     = "__keeper"
	SupervisorCommand = "__supervisor"
)

// Started describes a worker that is ready.
type Started struct {
	PID      int    `json:"pid"` // the supervisor's
	Log      string `json:"log"`
	Worker   string `json:"worker"`
	Worktree string `json:"worktree,omitzero"`
	Branch   string `json:"branch,omitzero"`
}

// A report tells spawn how the start went. It is the only output of the keeper
// and the supervisor.
type report struct {
	PID     int
	Failure string
}

func (r report) send(out io.Writer) {
	_ = json.NewEncoder(out).Encode(r) // spawn may have been killed
}

// Spawn starts the planned worker in a channel, and returns once it is ready.
func (p *Plan) Spawn(ctx context.Context, c channel.Channel) (Started, error) {
	p.ChannelDir = c.Dir
	worker := p.worker()
	p.PromptFile, p.Writable = worker.File(channel.PromptFile), append(p.Writable, worker.File(channel.Outbox))
	log, err := os.OpenFile(worker.File(channel.LogFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return Started{}, err
	}
	defer log.Close()
	keeper, err := self(KeeperCommand)
	if err != nil {
		return Started{}, err
	}
	keeper.Env = append(p.env, "TRELLIS_HOOKS=0", channel.EnvChannel+"="+c.Name(), channel.EnvAs+"="+p.Name,
		channel.EnvProject+"="+c.Bucket(), channel.EnvRoot+"="+c.Root(), session.Variable+"="+string(conversationOf(worker)))
	keeper.Dir, keeper.Stderr, keeper.SysProcAttr = filepath.Dir(c.Dir), log, detached()
	reports, err := keeper.StdoutPipe()
	if err != nil {
		return Started{}, err
	}
	commands, err := startWithPlan(keeper, p)
	if err != nil {
		return Started{}, err
	}
	commands.Close()
	defer context.AfterFunc(ctx, func() { _ = terminate(keeper.Process) })()
	var start report
	if json.NewDecoder(reports).Decode(&start) == nil && start.Failure == "" {
		started := Started{PID: start.PID, Log: log.Name(), Worker: p.Name, Worktree: p.Worktree, Branch: p.Branch}
		return started, keeper.Process.Release()
	}
	_ = keeper.Wait() // so that nothing of the worker is left; the report has the cause
	return Started{}, errors.New(cmp.Or(start.Failure, fmt.Sprintf("the supervisor of %s died; see %s", p.Name, log.Name())))
}

// RunOnce has a new worker answer one question, in an ephemeral channel that gets
// a random name if name is "". The channel is removed after show has had the
// answer, and kept for inspection if there is none.
func RunOnce(ctx context.Context, store *channel.Store, name string, request Request, question string, show func(string)) error {
	name = cmp.Or(name, fmt.Sprintf("run-%08x", rand.Uint32()))
	plan, err := Prepare(request, Setting{Name: name}, store.Warn)
	if err != nil {
		return err
	}
	creation := eventlog.Event{By: request.By, Ephemeral: true, Meta: json.RawMessage(`{"trellis":{"createMode":"run"}}`)}
	c, err := store.Create(name, creation, false)
	if err != nil {
		return err
	}
	answer, err := plan.ask(ctx, c, question, store.Warn)
	if err != nil {
		return fmt.Errorf("%w\nThe channel is kept at %s", err, c.Dir)
	}
	show(answer)
	return c.Remove()
}

// ask starts the planned worker, has it answer one question within its
// lifetime, and stops it.
func (p *Plan) ask(ctx context.Context, c channel.Channel, question string, note func(string)) (string, error) {
	if p.TimeoutMS > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(p.TimeoutMS)*time.Millisecond)
		defer cancel()
	}
	sent, err := c.Send(channel.Message{By: p.SpawnedBy, To: []string{p.Name}, Text: question})
	if err != nil {
		return "", err
	}
	if _, err := p.Spawn(ctx, c); errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		return "", exit.Errorf(exit.Timeout, "timeout: %s was not ready", p.Name)
	} else if err != nil {
		return "", err
	}
	worker := p.worker()
	defer func() { _ = worker.Kill(false) }() // it may have stopped by itself
	return worker.Answer(ctx, sent, note)
}

func self(command string) (*exec.Cmd, error) {
	program, err := os.Executable()
	return exec.Command(program, "channel", command), err
}

// startWithPlan starts one of our own processes and hands it the plan. Its
// input stays open.
func startWithPlan(cmd *exec.Cmd, plan *Plan) (io.WriteCloser, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	_ = json.NewEncoder(input).Encode(plan) // a process that died is noticed by its exit
	return input, nil
}
