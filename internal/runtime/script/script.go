// Package script runs the shell command lines that users configure.
package script

import (
	"context"
	"os/exec"
	"time"
)

// Command prepares line to run in dir. When ctx ends, so does every process
// that the line started. A process that the line leaves in the background does
// not hold up Wait, which then returns exec.ErrWaitDelay.
func Command(ctx context.Context, dir, line string) *exec.Cmd {
	cmd := shellCommand(ctx, line)
	cmd.Dir = dir
	cmd.WaitDelay = 500 * time.Millisecond
	return cmd
}
