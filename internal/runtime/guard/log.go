package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

const (
	logName = "log.jsonl"
	// When the log grows past maxLogBytes, it is renamed to olderLogName.
	olderLogName = "log.1.jsonl"
	maxLogBytes  = 8 << 20
	maxSubject   = 300
)

// LogDir returns the folder with the log of the project at root and its other worktrees. It lies in
// git's own folder, where searches of the project do not find it.
func LogDir(root string) string {
	checkout := git.Locate(root)
	if checkout.Top == "" {
		return filepath.Join(root, stateDir)
	}
	return filepath.Join(checkout.CommonDir, ourGitFolder, strings.TrimPrefix(root, checkout.Top), "guard")
}

// A Verdict is the outcome at a gate.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
	Waive Verdict = "waive"
	// Warn is for a violation that was found after its call had run.
	Warn Verdict = "warn"
)

func verdictOn(standing []Violation, waived []Waived) (Verdict, []string) {
	verdict := Deny
	if len(standing) == 0 {
		verdict = Allow
		for _, w := range waived {
			verdict, standing = Waive, append(standing, w.Violation)
		}
	}
	var rules []string
	for _, v := range standing {
		rules = append(rules, v.Rule)
	}
	slices.Sort(rules)
	return verdict, slices.Compact(rules)
}

// A Decision is one line of the log.
type Decision struct {
	Time     time.Time `json:"time"`
	Gate     string    `json:"gate"`
	Verdict  Verdict   `json:"verdict"`
	Subject  string    `json:"subject"`
	Rules    []string  `json:"rules,omitempty"`
	Platform string    `json:"platform,omitempty"`
	Task     string    `json:"task,omitempty"`
	// Session is the conversation, for a decision of a client's hook.
	Session session.Key `json:"session,omitempty"`
	// Worktree is the project's root in the checkout that the decision was about.
	Worktree string `json:"worktree,omitempty"`
}

// log appends a decision. A log that cannot be written, as in a read-only
// sandbox, changes no verdict.
func (p *Project) log(d Decision) {
	d.Time = time.Now().UTC().Truncate(time.Millisecond)
	d.Subject, d.Worktree = text.Shorten(secret.Redact(d.Subject), maxSubject), p.Root
	line, _ := json.Marshal(d)
	dir := LogDir(p.Root)
	open := func() (*os.File, error) {
		return os.OpenFile(filepath.Join(dir, logName), os.O_WRONLY|os.O_APPEND, 0)
	}
	file, err := open()
	if errors.Is(err, fs.ErrNotExist) {
		_ = fsx.WriteNew(filepath.Join(dir, logName), nil, 0o600) // another hook may have been first
		file, err = open()
	}
	if err != nil {
		return
	}
	_, _ = file.Write(append(line, '\n'))
	info, err := file.Stat()
	if file.Close(); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(filepath.Join(dir, logName), filepath.Join(dir, olderLogName))
	}
	p.moveOldLogs(dir)
}

// Log returns the last decisions that keep accepts, oldest first. A limit of 0
// returns them all. It works with broken rules too.
func Log(root string, limit int, keep func(Decision) bool) ([]Decision, error) {
	p := newProject(root)
	var files []string
	dir := LogDir(p.Root)
	entries, _ := os.ReadDir(dir) // missing until the first decision
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == filepath.Ext(logName) {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	decisions := []Decision{}
	for _, file := range p.logsInCheckout() {
		data, err := p.readOldLog(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		decisions = append(decisions, lastDecisions(data, limit, keep)...)
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		decisions = append(decisions, lastDecisions(data, limit, keep)...)
	}
	slices.SortStableFunc(decisions, func(a, b Decision) int { return a.Time.Compare(b.Time) })
	if limit > 0 {
		decisions = decisions[max(len(decisions)-limit, 0):]
	}
	return decisions, nil
}

func lastDecisions(log []byte, limit int, keep func(Decision) bool) (decisions []Decision) {
	for _, line := range slices.Backward(bytes.Split(log, []byte("\n"))) {
		var d Decision
		if (limit == 0 || len(decisions) < limit) && json.Unmarshal(line, &d) == nil && keep(d) { // a kill may cut a line short
			decisions = append(decisions, d)
		}
	}
	slices.Reverse(decisions)
	return decisions
}

func (p *Project) logVerdict(d Decision, standing []Violation, waived []Waived) {
	d.Verdict, d.Rules = verdictOn(standing, waived)
	p.log(d)
}
