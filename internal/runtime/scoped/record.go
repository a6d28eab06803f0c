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

// A record is what the models of one conversation have. Its maps hold the files of texts by
// sub-agent, with "" for the main conversation.
type record struct {
	// Sent are the texts that are in a model's context, from us or from the client.
	Sent map[string][]string `json:"sent"`
	// Spent are those that the client has loaded, if it does that only once.
	Spent map[string][]string `json:"spent"`
	// Start is the folder in which the client started, from the project root. It is empty for the root.
	Start string `json:"start,omitempty"`
	// LogRead is how much of the conversation's log has been searched for a compaction.
	LogRead int64 `json:"logRead,omitempty"`
	// Launched counts the sub-agents at work, where their calls look like the conversation's own.
	Launched int `json:"launched,omitempty"`
}

// anyLaunched stands for all those sub-agents.
const anyLaunched = "launched"

// agentOf returns who makes a call.
func (r *record) agentOf(e *hook.Event) string {
	if r.Launched > 0 {
		return anyLaunched
	}
	return e.AgentID
}

// countLaunched notes that such a sub-agent starts or ends. Either way their texts are forgotten,
// so a launch whose end we never hear of keeps none from a later one.
func (r *record) countLaunched(change int) {
	r.Launched = max(r.Launched+change, 0)
	delete(r.Sent, anyLaunched)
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
	if r.LogRead = info.Size(); len(r.Sent) == 0 || from == info.Size() {
		return
	}
	if from > info.Size() || holds(path, from, info.Size(), mark) { // a shorter log was written anew
		clear(r.Sent)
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

// recordsDir returns the folder of the records, which all worktrees share.
func recordsDir(e *hook.Event) string {
	if e.Personal {
		return filepath.Join(inPersonalState(trellisdir.Runtime), "scoped")
	}
	return filepath.Join(session.SharedDir(e.Root), "scoped")
}

// update changes a conversation's record under a lock, since a client runs the hooks of parallel calls at once.
func update(e *hook.Event, change func(*record)) error {
	dir, name := recordsDir(e), fmt.Sprintf("%s_%.12x.json", e.Platform.Name, sha256.Sum256([]byte(e.Session)))
	unlock, err := fsx.Lock(dir + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	var r record
	data, _ := fsx.ReadFile(os.DirFS(dir), name, 16<<20)
	if json.Unmarshal(data, &r) != nil || r.Sent == nil || r.Spent == nil { // it is missing or damaged
		r = record{Sent: map[string][]string{}, Spent: map[string][]string{}}
	}
	before, _ := json.Marshal(r) // a record holds only text and numbers
	change(&r)
	if after, _ := json.Marshal(r); !bytes.Equal(before, after) {
		return fsx.WriteFile(filepath.Join(dir, name), after, 0o666)
	}
	return nil
}

func sessionStarts(e *hook.Event) error {
	if e.Source == "compact" {
		return update(e, func(r *record) { delete(r.Sent, e.AgentID) })
	} else if e.InSubagent {
		return nil
	}
	sweep(recordsDir(e))
	start, inside := fsx.Within(shell.Real(e.Root), shell.Real(e.Dir))
	if !inside || start == "." {
		start = ""
	}
	return update(e, func(r *record) {
		r.Start, r.Launched = start, 0 // the client has started anew
		clear(r.Spent)
		if e.Source == "clear" || e.Source == "resume" && e.Platform.Hooks.LostOnResume {
			clear(r.Sent)
		}
	})
}

// sweep removes the records that have expired.
func sweep(dir string) {
	if fsx.IsLink(dir) || fsx.IsLink(filepath.Dir(dir)) {
		return // it may lead to files that are not ours
	}
	entries, _ := os.ReadDir(dir) // missing until the first text is sent
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > recordLife {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // the next start tries again
		}
	}
}
