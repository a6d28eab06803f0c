package plan

import (
	"time"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
)

// A client that saves in place leaves its file empty, and then half written, for a moment. To
// replace it then would lose the rest, which the client writes to the file that we took away.
const (
	longestSave = time.Second
	savePoll    = 10 * time.Millisecond
)

// readSettings is readShared that, in a home, waits for a client to finish saving the file.
func (p *planner) readSettings(m *output.Merge, source string) (*Change, []byte, error) {
	for waited := time.Duration(0); ; waited += savePoll {
		change, content, err := p.readShared(m.Path, source)
		if p.home == nil || waited > 2*longestSave || change.Action == Create {
			return change, content, err
		}
		info, statErr := p.tree.Stat(change.Path)
		isFresh := statErr == nil && time.Since(info.ModTime()) < longestSave
		if !isFresh || err == nil && len(content) > 0 && merge.Parses(m.Format, content) {
			return change, content, err
		}
		time.Sleep(savePoll)
	}
}
