package supervisor

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
	"github.com/trellis-gen/trellis-gen/internal/runtime/script"
)

// stopStepLimit is how long a client gets to obey each step of being stopped.
const stopStepLimit = 2 * time.Second

// A client is the provider's process.
type client struct {
	*provider.Conn
	cmd    *exec.Cmd
	exited chan struct{}
}

// startClient starts the client. Its stderr goes to ours, which is the worker's log file.
func startClient(plan *Plan, arguments []string) (*client, error) {
	cmd := script.Program(plan.Command[0], slices.Concat(plan.Command[1:], arguments)...)
	// Not StdoutPipe: Wait would close that before the last lines are read.
	output, outputEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer outputEnd.Close()
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = plan.Dir, outputEnd, os.Stderr, cmp.Or(cmd.SysProcAttr, boundToParent())
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c := &client{Conn: provider.Connect(input, output, os.Stderr), cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		close(c.exited)
	}()
	return c, nil
}

// stop ends the client's input, then asks it to go, then kills it.
func (c *client) stop() {
	c.CloseInput()
	for _, next := range []func(*os.Process) error{terminate, (*os.Process).Kill} {
		if c.awaitExit(stopStepLimit) {
			return
		}
		_ = next(c.cmd.Process) // it may have just ended
	}
	<-c.exited
}

func (c *client) awaitExit(limit time.Duration) bool {
	deadline, lines := time.After(limit), c.Lines
	for {
		select {
		case <-c.exited:
			return true
		case <-deadline:
			return false
		case line, open := <-lines:
			if !open {
				lines = nil
			} else {
				c.Keep(line)
			}
		}
	}
}

// exit describes how the client ended, for the log and for a person.
func (c *client) exit() (*eventlog.Exit, string) {
	if signal := deathSignal(c.cmd.ProcessState); signal != "" {
		return &eventlog.Exit{ExitSignal: &signal}, "was killed by " + signal
	}
	code := c.cmd.ProcessState.ExitCode()
	return &eventlog.Exit{ExitCode: &code}, fmt.Sprintf("exited with code %d", code)
}

// lastOutput returns the last lines that a client wrote to its log after an offset, without
// protocol messages, indented to follow an error message.
func lastOutput(logFile string, since int64) string {
	const tailBytes, tailLines = 2000, 5
	file, err := os.Open(logFile)
	if err != nil {
		return ""
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	from := max(since, size-tailBytes)
	tail, _ := io.ReadAll(io.NewSectionReader(file, from, tailBytes))
	if from > since {
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	var lines []string
	for line := range strings.Lines(string(tail)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '{' {
			lines = append(lines, "\n  "+line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-tailLines):], "")
}
