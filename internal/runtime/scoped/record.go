package scoped

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// recordLife is how long a record is kept after its last change. A conversation that is resumed
// later gets its texts once more.
const recordLife = 14 * 24 * time.Hour

// A record is what one model's context holds. A sub-agent has its own.
type record struct {
	Sent []string `json:"sent,omitempty"` // the files of the texts that it has, from us or from the client
	// Start is the folder in which the client started, from the project root. It is empty for the root.
	Start string `json:"start,omitempty"`
	// LogRead is how much of the conversation's log has been searched for a compaction.
	LogRead int64 `json:"logRead,omitempty"`
	// Agents counts the sub-agents at work, where their calls look like the conversation's own.
	// Sent is then theirs, and Outer the conversation's.
	Agents int      `json:"agents,omitempty"`
	Outer  []string `json:"outer,omitempty"`
}

func (r *record) forget() { r.Sent, r.Outer = nil, nil }

func (r *record) agentStarts() {
	if r.Agents == 0 {
		r.Outer = r.Sent
	}
	r.Agents, r.Sent = r.Agents+1, nil
}

// agentEnds goes back to the conversation's texts even if others still run. So a launch whose
// end we never hear of can make a text arrive twice, and never keeps one away.
func (r *record) agentEnds() {
	if r.Agents > 0 {
		r.Agents, r.Sent = r.Agents-1, slices.Clone(r.Outer)
	}
}

// followLog forgets the texts if the log has gained the client's mark of a compaction.
func (r *record) followLog(path, mark string) {
	if mark == "" {
		return
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return
	}
	from := r.LogRead
	if r.LogRead = info.Size(); len(r.Sent)+len(r.Outer) == 0 || from == info.Size() {
		return
	}
	if from > info.Size() || holds(path, from, info.Size(), mark) { // a shorter log was written anew
		r.forget()
	}
}

// holds reports whether a line in a part of a file has some text.
func holds(path string, from, to int64, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	lines, wanted := bufio.NewScanner(io.NewSectionReader(file, from, to-from)), []byte(text)
	lines.Buffer(nil, int(to-from)+1)
	for lines.Scan() {
		if bytes.Contains(lines.Bytes(), wanted) {
			return true
		}
	}
	return false
}

// A memory is where one record is kept. All worktrees share the folder.
type memory struct {
	dir string
	// own names the record, and main that of the conversation, which is another for a sub-agent.
	own, main string
}

func memoryOf(e *hook.Event) memory {
	name := func(agent string) string {
		return fmt.Sprintf("%s_%.12x.json", e.Platform.Name, sha256.Sum256([]byte(e.Session+"\n"+agent)))
	}
	state := inPersonalState(trellisdir.Runtime)
	if !e.Personal {
		state = session.SharedDir(e.Root)
	}
	return memory{dir: filepath.Join(state, "scoped"), own: name(e.AgentID), main: name("")}
}

// read returns an empty record for one that is missing or damaged.
func (m memory) read(name string) (r record, found bool) {
	data, err := fsx.ReadFile(os.DirFS(m.dir), name, 16<<20)
	if err != nil || json.Unmarshal(data, &r) != nil {
		return record{}, false
	}
	return r, true
}

// update changes the record under a lock, since a client runs the hooks of parallel calls at once.
func (m memory) update(change func(*record)) error {
	unlock, err := fsx.Lock(m.dir + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	r, found := m.read(m.own)
	if !found && m.own != m.main {
		conversation, _ := m.read(m.main)
		r.Start = conversation.Start
	}
	before, _ := json.Marshal(r) // a record holds only text and numbers
	change(&r)
	if after, _ := json.Marshal(r); !bytes.Equal(before, after) {
		return fsx.WriteFile(filepath.Join(m.dir, m.own), after, 0o666)
	}
	return nil
}

func (m memory) sessionStarts(e *hook.Event) error {
	if e.Source == "compact" {
		return m.update((*record).forget)
	} else if e.InSubagent {
		return nil
	}
	m.sweep()
	start, inside := fsx.Within(shell.Real(e.Root), shell.Real(e.Dir))
	if !inside || start == "." {
		start = ""
	}
	return m.update(func(r *record) {
		for r.Agents > 0 { // they ended with the client
			r.agentEnds()
		}
		if r.Start = start; e.Source == "clear" {
			r.forget()
		}
	})
}

// sweep removes the records that have expired.
func (m memory) sweep() {
	if fsx.IsLink(m.dir) || fsx.IsLink(filepath.Dir(m.dir)) {
		return // it may lead to files that are not ours
	}
	entries, _ := os.ReadDir(m.dir) // missing until the first text is sent
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > recordLife {
			_ = os.Remove(filepath.Join(m.dir, entry.Name())) // the next start tries again
		}
	}
}
