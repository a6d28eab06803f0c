//go:build !unix

package status

import "os"

// notifyOfResize has no signal to use here, so a new size shows with the next change.
func notifyOfResize(chan<- os.Signal) {}
