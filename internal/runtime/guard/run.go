package guard

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/script"
)

// gitHookVariables point git at the commit being made. A test suite that
// inherited them would work on that instead of its own repositories.
const gitHookVariables = "GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE GIT_PREFIX GIT_COMMON_DIR"

// run runs a rule's command, and reports whether it printed more than blanks.
func run(ctx context.Context, dir, line string, timeout time.Duration, out io.Writer) (printed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	watched := &watchedWriter{out: out}
	cmd := script.Command(ctx, dir, line)
	cmd.Stdout, cmd.Stderr = watched, watched
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return shell.Among(name, gitHookVariables)
	})
	switch err = cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		return watched.printed, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return watched.printed, fmt.Errorf("`%s` did not finish in %s", line, timeout)
	}
	return watched.printed, fmt.Errorf("`%s` failed: %w", line, err)
}

type watchedWriter struct {
	out     io.Writer
	printed bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.printed = w.printed || len(bytes.TrimSpace(data)) > 0
	return w.out.Write(data)
}
