package fsx

import (
	"errors"

	"golang.org/x/sys/windows"
)

// mayBeHeld takes "access denied" too, which is the answer to a rename onto an open file, and
// "not empty", since a deleted file may stay in its folder until it is closed.
func mayBeHeld(err error) bool {
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION) || errors.Is(err, windows.ERROR_ACCESS_DENIED) ||
		errors.Is(err, windows.ERROR_DIR_NOT_EMPTY)
}
