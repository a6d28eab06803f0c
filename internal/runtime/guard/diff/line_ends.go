package diff

import (
	"crypto/sha256"
	"strings"
)

// removedLines counts the lines that a hunk removes, by a digest of their text. A line that comes
// back with another line end is not new. Git has an option for this, but with it newer releases
// leave out the whole file, which has changed all the same.
type removedLines map[[sha256.Size]byte]int

func (r removedLines) add(line string) { r[lineDigest(line)]++ }

// take reports whether the hunk removed the line, and counts it as back.
func (r removedLines) take(line string) bool {
	if len(r) == 0 {
		return false
	}
	digest := lineDigest(line)
	if r[digest] == 0 {
		return false
	}
	r[digest]--
	return true
}

func lineDigest(line string) [sha256.Size]byte {
	return sha256.Sum256([]byte(strings.TrimSuffix(line, "\r")))
}
