// Package lifecycle carries out the commands that move work along: creating,
// starting, finishing and archiving a task, and recording a session in the
// journal. The task and journal packages keep the files; this one adds what goes
// with a change: the config's defaults, the user's hooks, the guard's consent
// and the automatic commit.
package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/script"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Project is a project's tasks, as one conversation changes them.
type Project struct {
	*task.Store
	Session session.Key
	// Stderr receives notes, warnings, and the error output of the user's hooks.
	Stderr io.Writer
}

// Config reads the project's settings for tasks and the journal.
func (p Project) Config() (runtimeconfig.Tasks, error) {
	config, err := spec.ReadConfig(os.DirFS(p.Root))
	return config.Tasks, err
}

// Developer returns who works in this checkout, or an error that says how to name them.
func (p Project) Developer() (string, error) {
	if name := journal.Developer(p.Root); name != "" {
		return name, nil
	}
	return "", fmt.Errorf("no developer is set; run `%s`", p.Call("developer NAME"))
}

// SetDeveloper names who works in this checkout and sets up their journal. It
// replaces another developer only with force.
func (p Project) SetDeveloper(name string, force bool) error {
	if known := journal.Developer(p.Root); known != "" && known != name && !force {
		p.note("note: the developer stays %s; --force changes that", known)
		return nil
	}
	return journal.SetUp(p.Root, name)
}

func (p Project) note(format string, args ...any) {
	fmt.Fprintln(p.Stderr, text.Printable(fmt.Sprintf(format, args...)))
}

// runHooks runs the user's commands for a task, in order. A failure only warns.
func (p Project) runHooks(config runtimeconfig.Tasks, lines []runtimeconfig.ShellLine, t *task.Task) {
	for _, line := range lines {
		if err := p.runHook(line, t, time.Duration(config.Hooks.TimeoutSeconds)*time.Second); err != nil {
			p.note("warning: the hook `%s` failed: %v", line, err)
		}
	}
}

// runHook discards the command's stdout, since programs read ours.
func (p Project) runHook(line runtimeconfig.ShellLine, t *task.Task, timeout time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("stopped after %v", timeout))
	defer cancel()
	cmd := script.Command(ctx, p.Root, string(line))
	cmd.Stderr = p.Stderr
	cmd.Env = append(cmd.Environ(), "TASK_JSON_PATH="+filepath.Join(t.Root, t.File()))
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// commit commits the changes to paths in the checkout at root and nothing else, one process at a time.
// It does nothing while git is in the middle of a merge or the like.
func (p Project) commit(root, message string, paths []string) error {
	unlock, err := fsx.Lock(filepath.Join(root, trellisdir.Runtime, "commit.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	committed, err := git.CommitOnly(root, message, paths)
	if errors.Is(err, git.ErrBusy) {
		p.note("note: not committed: %v", err)
		return nil
	}
	if committed {
		p.note("Committed: %s", message)
	}
	return err
}
