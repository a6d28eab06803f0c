package mem

import (
	"bytes"
	"cmp"
	"path/filepath"
	"strings"

	"github.com/buger/jsonparser"
)

// transcriptFormat is Claude Code's: a record for each message, with the
// session's details repeated in each. A sub-agent has a file of its own.
type transcriptFormat struct{}

func (transcriptFormat) identify(record []byte, session *Session) {
	if session.Cwd = field(record, "cwd"); session.Cwd == "" {
		return
	}
	session.ID = strings.TrimSuffix(strings.TrimSuffix(filepath.Base(session.FilePath), compressedSuffix), ".jsonl")
	if flagged(record, "isSidechain") {
		session.ParentID = field(record, "sessionId")
	}
}

func (transcriptFormat) title(record []byte) string {
	if !mentions(record, "Title") {
		return ""
	}
	return cmp.Or(field(record, "customTitle"), field(record, "aiTitle"))
}

func (transcriptFormat) read(path string, into *dialogue) error {
	return eachRecord(path, 0, func(record []byte) bool {
		if isToolResult(record) {
			return true
		}
		switch role := roleAt(record, "message", "role"); {
		case role == "":
			// What the user types while the model works is logged apart.
			if mentions(record, "commandMode") && field(record, "attachment", "commandMode") == "prompt" {
				into.message(User, record, "attachment", "prompt")
			}
		case string(rawField(record, "type")) != string(role): // a copy, kept to record an API request
		case role == User && flagged(record, "isMeta"):
		case role == User && flagged(record, "isCompactSummary"):
			into.summary(record, "message", "content")
		default:
			into.message(role, record, "message", "content")
		}
		return !into.done
	})
}

// isToolResult spots the records that hold most of a log's bytes, without
// parsing them. Quotes inside a text are escaped, so only keys can match.
func isToolResult(record []byte) bool {
	before, _, found := bytes.Cut(record, []byte(`_result"`))
	return found && bytes.HasSuffix(before, []byte(`"type":"tool`)) && !mayHoldText(record)
}

// rolloutFormat is Codex's: a header, then the items sent to and from the
// model, between events that repeat them.
type rolloutFormat struct{}

func (rolloutFormat) identify(record []byte, session *Session) {
	if session.ID = field(record, "payload", "id"); session.ID != "" {
		session.Cwd = field(record, "payload", "cwd")
		session.ParentID = cmp.Or(field(record, "payload", "parent_thread_id"),
			field(record, "payload", "source", "subagent", "thread_spawn", "parent_thread_id"))
	}
}

func (rolloutFormat) title([]byte) string { return "" }

func (rolloutFormat) read(path string, into *dialogue) error {
	return eachRecord(path, 0, func(record []byte) bool {
		switch string(rawField(record, "payload", "type")) {
		case "message":
			into.message(roleAt(record, "payload", "role"), record, "payload", "content")
		case "function_call", "custom_tool_call", "local_shell_call":
			into.toolCall(record)
		case "":
			if into.turns == 0 { // a log that begins after a compaction
				_, _ = jsonparser.ArrayEach(record, func(item []byte, _ jsonparser.ValueType, _ int, _ error) {
					into.message(roleAt(item, "role"), item, "content")
				}, "payload", "replacement_history")
			}
		}
		return !into.done
	})
}

// treeFormat is Pi's: a header, then entries that each name their parent. The
// conversation is the last entry's ancestry; other branches were abandoned.
type treeFormat struct{}

func (treeFormat) identify(record []byte, session *Session) {
	if field(record, "type") == "session" {
		session.ID, session.Cwd = field(record, "id"), field(record, "cwd")
	}
}

func (treeFormat) title(record []byte) string {
	if field(record, "type") != "session_info" {
		return ""
	}
	return field(record, "name")
}

func (treeFormat) read(path string, into *dialogue) error {
	abandoned, _ := abandonedEntries(path) // the second reading meets the same failure
	return eachRecord(path, 0, func(record []byte) bool {
		if len(abandoned) > 0 {
			if _, skip := abandoned[string(rawField(record, "id"))]; skip {
				return true
			}
		}
		switch string(rawField(record, "type")) {
		case "message":
			into.message(roleAt(record, "message", "role"), record, "message", "content")
		case "compaction":
			into.summary(record, "summary")
		}
		return !into.done
	})
}

// abandonedEntries returns, by id, the entries that do not lead to the last.
func abandonedEntries(path string) (map[string]string, error) {
	parents, last := map[string]string{}, ""
	err := eachRecord(path, 0, func(record []byte) bool {
		if parent, kind, _, err := jsonparser.Get(record, "parentId"); err == nil {
			last = string(rawField(record, "id"))
			if parents[last] = ""; kind == jsonparser.String {
				parents[last] = string(parent)
			}
		}
		return true
	})
	for id := last; id != ""; {
		parent := parents[id]
		delete(parents, id)
		id = parent
	}
	return parents, err
}
