package plan

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/git"
)

// reformattedBeforeUpgrade reports whether a file or block is what an earlier release wrote, after
// a formatter ran on it. This release cannot render that text again, and the lock has only its
// hash. But git has it, in the index or in a commit that changed the lock.
func (p *planner) reformattedBeforeUpgrade(path, target string, kind lock.Kind, found []byte) (reformatted bool) {
	if !p.upgrading || !p.tracks(path, kind) {
		return false
	}
	blobs := []git.Blob{{Path: target}}
	for _, commit := range p.lockCommits() {
		blobs = append(blobs, git.Blob{Revision: commit, Path: target})
	}
	isListed := func(hash string) bool { return p.wrote(path, kind, hash) }
	git.ReadBlobs(p.tree.Abs("."), blobs, output.MaxBytes, func(_ int, earlier []byte) {
		if kind == lock.Block {
			at, _ := block.Find(path, earlier) // a broken block matches no hash
			earlier = earlier[at.Start:at.End]
		}
		reformatted = reformatted ||
			slices.ContainsFunc(meaning.Hashes(path, kind, earlier), isListed) && bytes.Equal(wording(earlier), wording(found))
	})
	return reformatted
}

// wording is a text without the spacing and punctuation that formatters add, drop or exchange.
func wording(text []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("\"'`*_-+\\|:;,()", r) {
			return -1
		}
		return r
	}, text)
}

// readLockCommits lists the latest commits that changed the lock. Without git there are none.
func (p *planner) readLockCommits() []string {
	commits, _ := git.Run(p.tree.Abs("."), "rev-list", "--max-count=200", "HEAD", "--", inSourceDir(p.sourceDir, lock.File))
	return strings.Fields(commits)
}
