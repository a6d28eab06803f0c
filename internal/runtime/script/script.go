// Package script runs the shell command lines and the programs that users configure.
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

// Program is exec.Command for a program that a user installed. Its arguments stay text also
// where that is a batch file.
func Program(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	keepArgumentsText(cmd)
	return cmd
}
