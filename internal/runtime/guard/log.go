package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

const (
	logFile = stateDir + "/log.jsonl"
	// When the log grows past maxLogBytes, it is renamed to olderLogFile.
	olderLogFile = stateDir + "/log.1.jsonl"
	maxLogBytes  = 8 << 20
	maxSubject   = 300
)

// A Verdict is the outcome at a gate.
type Verdict string

// The verdicts.
const (
	Allow Verdict = "allow"
	Deny  Verdict = "deny"
	Waive Verdict = "waive"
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
}

// log appends a decision. A log that cannot be written, as in a read-only
// sandbox, changes no verdict.
func (p *Project) log(d Decision) {
	d.Time = time.Now().UTC().Truncate(time.Millisecond)
	// Redacting comes before the last cut, which could leave half a secret unrecognised.
	d.Subject = text.Shorten(redact(text.Shorten(d.Subject, 10*maxSubject)), maxSubject)
	line, _ := json.Marshal(d)
	open := func() (*os.File, error) {
		return os.OpenFile(p.abs(logFile), os.O_WRONLY|os.O_APPEND, 0)
	}
	file, err := open()
	if errors.Is(err, fs.ErrNotExist) {
		_ = fsx.WriteNew(p.abs(logFile), nil, 0o600) // another hook may have been first
		file, err = open()
	}
	if err != nil {
		return
	}
	_, _ = file.Write(append(line, '\n'))
	info, err := file.Stat()
	if file.Close(); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(p.abs(logFile), p.abs(olderLogFile))
	}
}

// Log returns the last decisions that keep accepts, oldest first. A limit of 0
// returns them all. It works with broken rules too.
func Log(root string, limit int, keep func(Decision) bool) ([]Decision, error) {
	p := newProject(root)
	decisions := []Decision{}
	full := func() bool { return limit > 0 && len(decisions) == limit }
	for _, name := range []string{logFile, olderLogFile} {
		data, err := os.ReadFile(p.abs(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, line := range slices.Backward(bytes.Split(data, []byte("\n"))) {
			var d Decision
			if !full() && json.Unmarshal(line, &d) == nil && keep(d) { // a kill may have cut a line short
				decisions = append(decisions, d)
			}
		}
	}
	slices.Reverse(decisions)
	return decisions, nil
}

func (p *Project) logVerdict(d Decision, standing []Violation, waived []Waived) {
	d.Verdict, d.Rules = verdictOn(standing, waived)
	p.log(d)
}
