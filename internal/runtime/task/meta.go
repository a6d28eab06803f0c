package task

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

// The keys of a task's meta that commands set. They are there, and hold text, so that task.json
// keeps Trellis's fields.
const (
	AfterKey         = "after"
	startCommitKey   = "start_commit"
	endCommitKey     = "end_commit"
	checkKey         = "check"
	checkContentsKey = "check_contents"
)

// knownMeta is what we read of a task's meta. A value of another type counts as absent.
type knownMeta struct {
	After         json.RawMessage
	StartCommit   scalar `json:"start_commit"`
	EndCommit     scalar `json:"end_commit"`
	Check         scalar
	CheckContents scalar `json:"check_contents"`
}

func (t *Task) meta() (m knownMeta) {
	if len(t.Meta) > len("{}") {
		_ = json.Unmarshal(t.Meta, &m) // what is no object holds none of our keys
	}
	return m
}

// After names the tasks that must be done before this one starts.
func (t *Task) After() []string {
	var after names
	if raw := t.meta().After; raw != nil {
		_ = after.UnmarshalJSON(raw) // a team's own use of the key names no tasks
	}
	return after
}

// StartCommit is the commit that was checked out when the task was first started, or "".
// It is only ever a hash, since agents paste it into commands.
func (t *Task) StartCommit() string { return t.meta().StartCommit.hash() }

// hash returns the value if it can be a commit's hash, and else "".
func (s scalar) hash() string {
	if strings.Trim(string(s), "0123456789abcdefABCDEF") == "" {
		return string(s)
	}
	return ""
}

// takesMeta reports whether the task's meta is an object, or absent.
func (t *Task) takesMeta() bool { return t.Meta == nil || t.Meta[0] == '{' || t.Meta[0] == 'n' }

// Check returns the result of the task's last check, or "", and the digest of the files it saw.
func (t *Task) Check() (result, contents string) {
	m := t.meta()
	return string(m.Check), string(m.CheckContents)
}

// SetCheck records the result of a check of the files with a digest.
func (s *Store) SetCheck(ref, result, contents string) (*Task, error) {
	return s.withTask(ref, func(t *Task) error {
		return s.rewriteMeta(t, record{{checkKey, result}, {checkContentsKey, contents}})
	})
}

// SetMeta sets one key of a task's meta.
func (s *Store) SetMeta(ref, key, value string) (*Task, error) {
	if strings.EqualFold(key, AfterKey) {
		return s.SetAfter(ref, text.SplitList(value))
	}
	return s.withTask(ref, func(t *Task) error { return s.rewriteMeta(t, record{{key, value}}) })
}

// rewriteMeta is rewrite that also sets keys of the task's meta.
func (s *Store) rewriteMeta(t *Task, keys record, fields ...field) (err error) {
	var meta record
	if t.Meta != nil && string(t.Meta) != "null" {
		if meta, err = parseRecord(t.Meta); err != nil {
			return fmt.Errorf(`%s: "meta" is %w`, t.File(), err)
		}
	}
	for _, f := range keys {
		meta.set(f.key, f.value)
	}
	return s.rewrite(t, append(fields, field{"meta", meta})...)
}
