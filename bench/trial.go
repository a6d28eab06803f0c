package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// How often a trial runs, by how long it takes.
const (
	quickRounds  = 200
	briefRounds  = 27
	mediumRounds = 9
	slowRounds   = 3
)

// A trial is one command to time.
type trial struct {
	name  string // as the table calls it beside another
	dir   string
	args  []string
	stdin string
	// home, if set, is its home folder.
	home string
	// expect must be in what it prints, so that a command cannot be quick by
	// not doing its job. With silent it must print nothing.
	expect string
	silent bool
	// before prepares each run. If trigger is set, it is called once the
	// command has had time to start, and the clock runs from its return.
	before  func(*trial)
	trigger func()

	times []time.Duration
	peak  int64 // bytes
	err   error
}

func command(dir string, args ...string) *trial {
	return &trial{name: "`" + strings.Join(args, " ") + "`", dir: dir, args: args}
}

func ours(dir string, args ...string) *trial {
	return command(dir, append([]string{"trellis-gen"}, args...)...)
}

func emptyProgram() *trial { return command("", "empty").called("empty Go program") }

func (t *trial) called(name string) *trial   { t.name = name; return t }
func (t *trial) printing(text string) *trial { t.expect = text; return t }

func (t *trial) atHome(home string) *trial { t.home = home; return t }

func (t *trial) median() time.Duration {
	if len(t.times) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(t.times))[len(t.times)/2]
}

// race runs trials in turn, so that the machine's moods fall on all alike. A
// first round, not timed, warms the caches and measures memory.
func (b *bench) race(rounds int, trials ...*trial) {
	trials = slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t == nil })
	fmt.Fprintln(os.Stderr, "timing", strings.Join(trials[0].args, " "))
	b.settle()
	for round := range rounds + 1 {
		for i := range trials {
			t := trials[(i+round)%len(trials)]
			if t.before != nil && t.err == nil {
				t.before(t)
			}
			if b.err != nil || t.err != nil {
				continue
			}
			if t.err = b.runOnce(t, round > 0); t.err != nil {
				b.failures = append(b.failures, fmt.Errorf("%s: %w", strings.Join(t.args, " "), t.err))
			}
		}
	}
}

// runOnce gives the command files and not pipes, so that no goroutine of ours
// works while it is timed.
func (b *bench) runOnce(t *trial, timed bool) error {
	b.write(b.dir, "stdin", t.stdin)
	in, err := os.Open(filepath.Join(b.dir, "stdin"))
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.CreateTemp(b.dir, "output")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	defer out.Close()
	peakFile := filepath.Join(b.dir, "peak")
	cmd := b.command(t.dir, t.args...)
	if !timed {
		cmd = b.command(t.dir, append([]string{launcherName, peakFile}, t.args...)...)
	}
	if t.home != "" {
		cmd.Env = append(cmd.Env, "HOME="+t.home)
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
	elapsed, err := clock(cmd, t.trigger)
	printed, _ := os.ReadFile(out.Name()) // if this fails, so does the next check
	switch {
	case err != nil:
		return fmt.Errorf("%w\n%.500s", err, printed)
	case !bytes.Contains(printed, []byte(t.expect)) || t.silent && len(printed) > 0:
		return fmt.Errorf("it should print %q, but printed: %.500s", t.expect, printed)
	case timed:
		t.times = append(t.times, elapsed)
		return nil
	}
	peak, _ := os.ReadFile(peakFile)
	t.peak, err = strconv.ParseInt(string(peak), 10, 64)
	return err
}

func clock(cmd *exec.Cmd, trigger func()) (time.Duration, error) {
	const startUp = 100 * time.Millisecond
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	if trigger != nil {
		time.Sleep(startUp)
		trigger()
		start = time.Now()
	}
	err := cmd.Wait()
	return time.Since(start), err
}

// launcherName is this program's name when it measures a command's memory. On
// Linux a child's peak is at least its parent's, so the parent must be small.
const launcherName = "measure-peak"

func launch(peakFile string, args []string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	return os.WriteFile(peakFile, strconv.AppendInt(nil, peakBytes(cmd.ProcessState), 10), 0o666)
}
