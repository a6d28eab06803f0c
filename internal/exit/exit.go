// Package exit lets an error choose the program's exit code.
package exit

import (
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/schemas"
)

// The program's exit codes. Any other error ends it with Failure.
const (
	Failure = 1   // drift, conflict, violation or failure
	Usage   = 2   // bad usage or invalid source
	Timeout = 124 // a wait ran out
)

// An Error ends the program with Code. With a nil Err nothing more is printed.
type Error struct {
	Code int
	Err  error
}

func (e *Error) Error() string {
	if e.Err == nil {
		return fmt.Sprintf("exit status %d", e.Code)
	}
	return e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf formats an error that ends the program with code.
func Errorf(code int, format string, args ...any) error {
	return &Error{Code: code, Err: fmt.Errorf(format, args...)}
}

// Silently ends the program with code, for a command that has said why.
func Silently(code int) error { return &Error{Code: code} }

// UnknownName is the usage error for a word that is none of the choices.
func UnknownName(what, word string, choices []string) error {
	if nearest := schemas.Nearest(word, choices); nearest != "" {
		return Errorf(Usage, "unknown %s %q; did you mean %q?", what, word, nearest)
	}
	if len(choices) > 30 {
		return Errorf(Usage, "unknown %s %q", what, word)
	}
	return Errorf(Usage, "unknown %s %q; use one of: %s", what, word, strings.Join(choices, ", "))
}
