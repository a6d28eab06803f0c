package supervisor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
)

// startLimit is how long a client may take to be ready.
const startLimit = 90 * time.Second

// A stopRequest is the reason for which a supervisor is told to stop.
type stopRequest string

func (r stopRequest) Error() string { return "it was stopped (" + string(r) + ")" }

type supervisor struct {
	plan     *Plan
	worker   channel.Worker
	client   *client
	session  provider.Session
	inbox    *inbox
	logStart int64 // the size of the worker's log file when this process began

	sessionID string
	deadline  time.Time // the end of its lifetime, if it has one

	turn     *turn // nil while idle
	idle     <-chan time.Time
	aborted  string           // the id of the turn that an interrupt has just ended
	settled  <-chan time.Time // fires soon after the start and each turn
	answered bool
	// fault is the first failure to write the channel, which ends the worker.
	fault error
}

// Supervise is the supervisor's process. It reads a plan from in, and after it
// the reasons to stop. The end of in means that the keeper has died.
func Supervise(in io.Reader, out io.Writer) error {
	commands, plan := json.NewDecoder(in), new(Plan)
	if err := commands.Decode(plan); err != nil {
		return err
	}
	s := &supervisor{plan: plan, worker: plan.worker()}
	ctx, keeperDied := s.listen(commands)
	err := s.start(ctx)
	if err == nil {
		report{PID: os.Getpid()}.send(out)
		err = s.worker.Finish(s.serve(ctx))
	} else {
		err = s.failedToStart(err)
		report{Failure: err.Error()}.send(out)
	}
	if s.client != nil {
		s.stopClient(keeperDied)
	}
	return err
}

func (s *supervisor) listen(commands *json.Decoder) (ctx context.Context, keeperDied <-chan struct{}) {
	ctx, stop := context.WithCancelCause(context.Background())
	signals, died := stopSignals(), make(chan struct{})
	go func() {
		<-signals
		stop(stopRequest(channel.ExplicitKill))
	}()
	go func() {
		var reason stopRequest
		for commands.Decode(&reason) == nil {
			stop(reason)
		}
		close(died)
		stop(stopRequest(channel.Crash))
	}()
	return ctx, died
}

func (s *supervisor) start(ctx context.Context) (err error) {
	fmt.Fprintf(os.Stderr, "[supervisor] %s: starting %s\n", time.Now().UTC().Format(time.RFC3339), s.plan.Provider)
	if log, err := os.Stderr.Stat(); err == nil {
		s.logStart = log.Size()
	}
	if s.session, err = provider.New(s.plan.Options); err != nil {
		return err
	}
	if err := s.worker.Write(channel.PIDFile, strconv.Itoa(os.Getpid())); err != nil {
		return err
	}
	if s.client, err = startClient(s.plan, s.session.Arguments()); err != nil {
		return err
	}
	pid := s.client.cmd.Process.Pid
	ctx, cancel := context.WithTimeoutCause(ctx, startLimit, fmt.Errorf("it was not ready after %s", startLimit))
	defer cancel()
	err = cmp.Or(s.worker.Write(channel.WorkerPIDFile, strconv.Itoa(pid)), s.session.Open(ctx, s.client.Conn, s), s.fault)
	if err != nil {
		return err
	}
	spawned, err := s.worker.Channel.Append(eventlog.Event{
		Kind: eventlog.Spawned, By: s.plan.SpawnedBy, As: s.worker.Name, Provider: s.plan.Provider, PID: pid,
		InboxPolicy: string(s.plan.InboxPolicy), Agent: s.plan.Agent, Files: s.plan.Files, Manifests: s.plan.Manifests,
		Sandbox: string(s.plan.Sandbox), Guarantee: s.plan.Guarantee,
		SessionID: s.sessionID, Task: s.plan.Task, Branch: s.plan.Branch,
	})
	if err = cmp.Or(err, fsx.Remove(s.worker.File(channel.WakeFile))); err != nil {
		return err
	}
	s.inbox, err = openInbox(s.worker, s.plan.InboxPolicy, spawned[0].Seq)
	return err
}

// failedToStart records the cause, with what the client said of it.
func (s *supervisor) failedToStart(cause error) error {
	message := fmt.Sprintf("%s did not start: %v", s.plan.Provider, cause)
	if errors.Is(cause, provider.ErrClosed) && s.client.awaitExit(stopStepLimit) {
		_, how := s.client.exit()
		message = fmt.Sprintf("%s did not start: it %s%s", s.plan.Provider, how, s.lastOutput())
	}
	s.record(s.ownError(message))
	return errors.New(message)
}

func (s *supervisor) ownError(message string) eventlog.Event {
	return eventlog.Event{
		Kind: eventlog.Error, By: eventlog.SupervisorPrefix + s.worker.Name, Provider: s.plan.Provider, Message: message,
	}
}

func (s *supervisor) lastOutput() string {
	return lastOutput(s.worker.File(channel.LogFile), s.logStart)
}

// serve runs turns until the worker must end, and returns the event that says why.
func (s *supervisor) serve(ctx context.Context) eventlog.Event {
	changed, stopWatching := eventlog.Watch(s.worker.Channel.Path())
	defer stopWatching()
	timeout, warning := after(s.plan.TimeoutMS), s.warningTime()
	if timeout != nil {
		s.deadline = time.Now().Add(time.Duration(s.plan.TimeoutMS) * time.Millisecond)
	}
	s.idle, s.settled = after(s.plan.IdleTimeoutMS), time.After(settleTime)
	s.fault = s.inbox.collect()
	for s.advance(); s.fault == nil; s.advance() {
		select {
		case <-changed:
			if s.turn != nil {
				s.worker.EmptyOutbox()
			}
			s.fault = s.inbox.collect()
		case line, open := <-s.client.Lines:
			if !open {
				return s.clientEnded()
			}
			s.receive(line)
		case <-s.client.exited:
			return s.clientEnded()
		case <-s.settled:
			releaseMemory()
		case <-warning:
			s.warnOfTimeout()
		case <-timeout:
			end := s.worker.Killed(channel.Timeout, "SIGTERM")
			end.TimeoutMS = s.plan.TimeoutMS
			return end
		case <-s.idle:
			if end, asleep := s.fallAsleep(); asleep {
				return end
			}
		case <-ctx.Done():
			reason, _ := errors.AsType[stopRequest](context.Cause(ctx))
			return s.worker.Killed(string(reason), "SIGTERM")
		}
	}
	return s.ownError("cannot keep the channel: " + s.fault.Error())
}

// fallAsleep records a stop for idleness, unless work comes at the last moment.
func (s *supervisor) fallAsleep() (end eventlog.Event, asleep bool) {
	end = s.worker.Killed(channel.IdleTimeout, "SIGTERM")
	end.IdleTimeoutMS, end.Message = s.plan.IdleTimeoutMS, "a message to it will resume its conversation"
	kept := sleeper{Request: s.plan.Request, Provider: s.plan.Provider, Dir: s.plan.Dir, Rights: s.plan.Rights, Deadline: s.deadline}
	if s.answered || s.plan.Resume != "" { // a client keeps no conversation that had no turn
		kept.Request.Resume = s.sessionID
	}
	for !asleep && s.fault == nil {
		if s.fault = s.inbox.collect(); s.fault != nil || !s.inbox.empty() {
			break
		}
		asleep, s.fault = s.worker.FallAsleep(s.inbox.offset, end, kept)
	}
	return end, asleep
}

func (s *supervisor) receive(line []byte) {
	s.client.Keep(line)
	s.session.Receive(line)
}

func (s *supervisor) warningTime() <-chan time.Time {
	if s.plan.TimeoutMS == 0 || s.plan.WarnBeforeMS == 0 {
		return nil
	}
	return after(max(1, s.plan.TimeoutMS-s.plan.WarnBeforeMS))
}

func (s *supervisor) warnOfTimeout() {
	if !s.answered {
		warning := s.warning("approaching_timeout")
		warning.TimeoutMS, warning.RemainingMS = s.plan.TimeoutMS, min(s.plan.TimeoutMS, s.plan.WarnBeforeMS)
		s.record(warning)
	}
}

func (s *supervisor) warning(reason string) eventlog.Event {
	return eventlog.Event{
		Kind: eventlog.Warning, By: eventlog.SupervisorPrefix + s.worker.Name, Worker: s.worker.Name, Reason: reason,
	}
}

// clientEnded reads the client's last lines, and returns the event that describes its end.
func (s *supervisor) clientEnded() eventlog.Event {
	// A child of the client may keep its output open.
	const silence = 200 * time.Millisecond
	for open, deadline := true, time.Now().Add(stopStepLimit); open && time.Now().Before(deadline); {
		var line []byte
		select {
		case line, open = <-s.client.Lines:
			if open {
				s.receive(line)
			}
		case <-time.After(silence):
			open = false
		}
	}
	if !s.client.awaitExit(stopStepLimit) {
		return s.ownError(provider.ErrClosed.Error())
	}
	exit, how := s.client.exit()
	end := eventlog.Event{Kind: eventlog.Done, By: s.worker.Name, Synthesized: true, Exit: exit}
	if s.turn != nil || !s.client.cmd.ProcessState.Success() {
		end.Kind, end.Message = eventlog.Error, s.plan.Provider+" "+how+s.lastOutput()
	}
	return end
}

// stopClient leaves the rest to the keeper, if there still is one.
func (s *supervisor) stopClient(keeperDied <-chan struct{}) {
	select {
	case <-keeperDied:
		_ = adoptOrphans() // if it fails, the process group is still killed
		_ = s.client.cmd.Process.Kill()
		<-s.client.exited
		killDescendants(os.Getpid())
	default:
		if s.turn != nil {
			s.session.Interrupt()
		}
		s.client.stop()
	}
}

func (s *supervisor) record(events ...eventlog.Event) {
	_, err := s.worker.Channel.Append(events...)
	s.fault = cmp.Or(s.fault, err)
}
