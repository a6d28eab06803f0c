package fsx

import (
	"os"
	"time"
)

// Rename is os.Rename that waits for a program which holds either file open.
func Rename(from, to string) error {
	return retryWhileHeld(func() error { return os.Rename(from, to) })
}

// RemoveAll is os.RemoveAll that waits for a program which holds a file in the folder open.
func RemoveAll(dir string) error {
	return retryWhileHeld(func() error { return os.RemoveAll(dir) })
}

// retryWhileHeld repeats an operation for a few seconds while Windows refuses it because another
// program has the file open. Editors, indexers and virus scanners do that for moments at a time.
func retryWhileHeld(operation func() error) error {
	const patience, longestPause = 5 * time.Second, 100 * time.Millisecond
	var waited time.Duration
	for pause := time.Millisecond; ; pause = min(2*pause, longestPause) {
		if err := operation(); !mayBeHeld(err) || waited >= patience {
			return err
		}
		time.Sleep(pause)
		waited += pause
	}
}
