package supervisor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

// Keep is the keeper's process. It reads a plan from in, and returns when
// nothing of the worker is left.
func Keep(in io.Reader, out io.Writer) error {
	plan := new(Plan)
	if err := json.NewDecoder(in).Decode(plan); err != nil {
		return err
	}
	signals := stopSignals()
	release, err := claim(plan)
	if err == nil {
		defer release()
		defer plan.worker().Tidy()
		err = keep(plan, out, signals)
	}
	if err != nil {
		report{Failure: err.Error()}.send(out)
	}
	return err
}

func stopSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	// If the spawn command was killed, writing the report to it must fail rather than kill us.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signals
}

// claim takes the worker's name and a place in the project's budget.
func claim(plan *Plan) (release func(), err error) {
	worker := plan.worker()
	bucket := filepath.Dir(plan.ChannelDir)
	unlock, err := fsx.Lock(filepath.Join(bucket, ".worker-budget"))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := checkNotRunning(worker); err != nil {
		return nil, err
	}
	var live []string
	entries, _ := os.ReadDir(bucket) // we have just made a file in it
	for _, entry := range entries {
		for _, other := range channel.At(filepath.Join(bucket, entry.Name())).RunningWorkers() {
			live = append(live, fmt.Sprintf("\n  %s in channel %s", other.Name, entry.Name()))
		}
	}
	if plan.MaxLive > 0 && len(live) >= plan.MaxLive {
		return nil, fmt.Errorf("the budget of %d live workers is used up; kill one or raise --max-live-workers:%s",
			plan.MaxLive, strings.Join(live, ""))
	}
	// If the worker ran before and crashed, the log may not say so yet.
	if err := cmp.Or(worker.Finish(worker.Killed(channel.Crash, "")), worker.Write(channel.StopFile, "")); err != nil {
		return nil, err
	}
	return fsx.Lock(worker.File(channel.AliveFile))
}

func keep(plan *Plan, out io.Writer, signals <-chan os.Signal) error {
	worker := plan.worker()
	config, _ := json.Marshal(plan) // it has just been decoded
	err := cmp.Or(adoptOrphans(), worker.Write(channel.ConfigFile, string(config)), worker.Write(channel.PromptFile, plan.Prompt))
	if err != nil {
		return err
	}
	release, err := plan.holdTask()
	defer release()
	if err = cmp.Or(err, os.MkdirAll(worker.File(channel.Outbox), 0o700)); err != nil {
		return err
	}
	plan.Prompt = ""
	supervisor, err := self(SupervisorCommand)
	if err != nil {
		return err
	}
	supervisor.Stdout, supervisor.Stderr, supervisor.SysProcAttr = out, os.Stderr, groupLeader()
	commands, err := startWithPlan(supervisor, plan)
	if err != nil {
		return err
	}
	defer commands.Close()
	releaseMemory()
	exited := make(chan struct{})
	go func() {
		awaitChild(supervisor.Process)
		close(exited)
	}()
	reason := relayStops(worker, signals, exited, func(reason string) {
		if reason == channel.ForcedKill {
			_ = supervisor.Process.Kill() // it may have ended by itself
		} else {
			fmt.Fprintln(commands, strconv.Quote(reason))
		}
	})
	killDescendants(supervisor.Process.Pid)
	if reason == channel.ForcedKill {
		end := worker.Killed(channel.ExplicitKill, "SIGKILL")
		end.By = eventlog.CommandPrefix + "kill"
		return worker.Finish(end)
	}
	return worker.Finish(worker.Killed(channel.Crash, ""))
}

// relayStops passes on each request to stop until the supervisor has exited,
// and returns the last.
func relayStops(worker channel.Worker, signals <-chan os.Signal, exited <-chan struct{}, stop func(reason string)) (last string) {
	changed, stopWatching := eventlog.Watch(worker.File(channel.StopFile))
	defer stopWatching()
	for {
		reason := worker.Read(channel.StopFile)
		if reason != "" && reason != last {
			last = reason
			stop(reason)
		}
		select {
		case <-exited:
			return last
		case <-signals:
			stop(channel.ExplicitKill)
		case <-changed:
		}
	}
}
