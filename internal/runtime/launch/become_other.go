//go:build !unix

package launch

import (
	"errors"
	"os"
	"os/exec"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/script"
)

// become runs the server as a child, which ends when the client closes its input.
func become(argv []string) error {
	cmd := script.Program(argv[0], argv[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	err := cmd.Run()
	if ended, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.Silently(ended.ExitCode())
	}
	return err
}
