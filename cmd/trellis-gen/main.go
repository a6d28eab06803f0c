// Command trellis-gen compiles one source of agents, skills, commands and
// rules into the native files of AI coding clients, and is their runtime.
package main

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

func main() {
	root := newRootCommand(withoutRuntimeWord(os.Args[1:])...)
	err := root.Execute()
	os.Exit(reportError(root.ErrOrStderr(), err))
}

// reportError prints what went wrong and returns the exit code.
func reportError(stderr io.Writer, err error) int {
	if err == nil {
		return 0
	}
	code := exit.Failure
	problems, invalid := errors.AsType[schemas.Diagnostics](err)
	if invalid || errors.Is(err, spec.ErrNoProject) {
		code = exit.Usage
	}
	if coded, ok := errors.AsType[*exit.Error](err); ok {
		if code = coded.Code; coded.Err == nil {
			return code
		}
	}
	if invalid {
		printDiagnostics(stderr, problems)
	} else {
		fmt.Fprintln(stderr, "trellis-gen:", text.Printable(err.Error()))
	}
	return code
}

// failed is the error of a command that has already printed why it fails.
func failed() error { return exit.Silently(exit.Failure) }

// failIf ends a command that has printed its findings.
func failIf(found bool, err error) error {
	if found && err == nil {
		return failed()
	}
	return err
}
