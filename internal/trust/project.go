package trust

import (
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/platforms"
)

// Trusts reports whether a client's records show that its user trusts the folder at root. Give it
// a platform that does not come from that folder, whose own files could say anything.
func Trusts(p *platforms.Platform, root string) bool {
	trust, err := p.Trust()
	if err != nil {
		return false
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return false
	}
	// Git's files are not asked for the main checkout, since a folder can claim to be any repository's worktree.
	r := recordsAt(p, trust, root)
	i := slices.IndexFunc(trust.Steps, func(step platforms.TrustStep) bool { return step.Each == "" })
	return i >= 0 && (!r.wants(trust.Steps[i]) || r.taken(trust.Steps[i], subject{}))
}
