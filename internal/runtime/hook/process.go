package hook

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/trellis-gen/trellis-gen/internal/runtime/script"
)

// maxAnswerBytes is how much is kept of each of a hook's output streams.
const maxAnswerBytes = 8 << 20

// run gives the hook one payload. It fails if the hook gave no answer at all.
func (h userHook) run(e *Event, payload object) (Output, error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	ctx, cancel := context.WithDeadlineCause(ctx, h.deadline, errors.New("it timed out"))
	defer cancel()
	var stdout, stderr cappedText
	cmd := script.Command(ctx, e.hookDir(), h.command)
	cmd.Env = append(cmd.Environ(), "CLAUDE_PROJECT_DIR="+e.Root, "TRELLIS_PLATFORM="+e.Platform.Name)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(encode(payload)+"\n"), &stdout, &stderr
	err := cmd.Run()
	if ctx.Err() != nil {
		return Output{}, context.Cause(ctx)
	}
	if state := cmd.ProcessState; (state == nil || !state.Exited()) && !errors.Is(err, exec.ErrWaitDelay) {
		return Output{}, err
	}
	return Output{Stdout: stdout.text.String(), Stderr: stderr.text.String(), Exit: cmd.ProcessState.ExitCode()}, nil
}

// cappedText keeps the start of a stream and discards the rest.
type cappedText struct{ text strings.Builder }

func (c *cappedText) Write(p []byte) (int, error) {
	c.text.Write(p[:min(len(p), maxAnswerBytes-c.text.Len())])
	return len(p), nil
}
