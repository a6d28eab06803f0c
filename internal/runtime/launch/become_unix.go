//go:build unix

package launch

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// become replaces this process, so that the client's signals reach the server.
func become(argv []string) error {
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return err
	}
	return fmt.Errorf("cannot start %s: %w", argv[0], syscall.Exec(program, argv, os.Environ()))
}
