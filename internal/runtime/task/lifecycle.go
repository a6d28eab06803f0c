package task

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/script"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// RunHook runs one lifecycle command for the task in dir. Its stdout is
// discarded, since programs read ours.
func (s *Store) RunHook(line runtimeconfig.ShellLine, dir string, timeout time.Duration, stderr io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("stopped after %v", timeout))
	defer cancel()
	cmd := script.Command(ctx, s.Root, string(line))
	cmd.Stderr = stderr
	cmd.Env = append(cmd.Environ(), "TASK_JSON_PATH="+s.Abs(dir+"/"+recordName))
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Commit commits the changes to paths and nothing else, one process at a time.
func (s *Store) Commit(message string, paths []string) (committed bool, err error) {
	unlock, err := fsx.Lock(s.Abs(trellisdir.Runtime + "/commit.lock"))
	if err != nil {
		return false, err
	}
	defer unlock()
	return git.CommitOnly(s.Root, message, paths)
}
