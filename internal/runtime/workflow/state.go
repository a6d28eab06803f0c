package workflow

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
)

// The states of a conversation that has no usable task. Otherwise the state is the task's
// status.
const (
	noTask       = "no_task"
	taskError    = "task_error"
	staleSession = "stale_session"
)

// fallback is the advice for a status that has no block in workflow.md.
const fallback = "Refer to workflow.md for current step."

// stateOf returns the name of a conversation's state, and a header that describes it to the
// model.
func stateOf(current task.Current) (state, header string) {
	folder := inline(current.Name)
	switch {
	case current.Task != nil:
		header = fmt.Sprintf("Task: %s (%s)", inline(current.Task.ID), inline(current.Task.Status))
		if current.Path != current.Task.Dir {
			header += "\nIts folder is in another worktree: " + inline(current.Path)
		}
		return current.Task.Status, header
	case current.Err != nil:
		return taskError, fmt.Sprintf("Task: %s (%s)\n%s", folder, taskError, inline(current.Err.Error()))
	case current.Stale:
		return staleSession, fmt.Sprintf("Task: %s (%s)", folder, staleSession)
	}
	return noTask, "Status: " + noTask
}

// reminder is what comes with a prompt, in at most limit bytes if that is not 0.
func (c *Conversation) reminder(prompt string, limit int) (string, error) {
	if hasWord(prompt, c.config.Tasks.PromptInjection.SkipKeyword) {
		return "", nil
	}
	w, damage, err := c.readWorkflow()
	if err != nil {
		return "", err
	}
	const tag = "workflow-state"
	state, header := stateOf(c.store.Current(c.key))
	body := joinNonEmpty("\n", header, c.advice(w, state), damageNotice(damage))
	if limit > 0 {
		body = clipLines(body, limit-len(tagged(tag)))
	}
	return tagged(tag, body), nil
}

func (c *Conversation) advice(w *workflowmd.Workflow, state string) string {
	if block, found := w.State(state, c.audience); found {
		return c.read(block.Body)
	}
	return fallback
}

// hasWord reports whether s holds word, in any case, as a word of its own.
func hasWord(s, word string) bool {
	if word = strings.ToLower(strings.TrimSpace(word)); word == "" {
		return false
	}
	s = strings.ToLower(s)
	for from := 0; ; from++ {
		at := strings.Index(s[from:], word)
		if at < 0 {
			return false
		}
		from += at
		before, _ := utf8.DecodeLastRuneInString(s[:from])
		after, _ := utf8.DecodeRuneInString(s[from+len(word):])
		if !continuesWord(before) && !continuesWord(after) {
			return true
		}
	}
}

// continuesWord is false for the scripts that put no space around a foreign word.
func continuesWord(r rune) bool {
	if unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lm) {
		return false
	}
	return r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
}
