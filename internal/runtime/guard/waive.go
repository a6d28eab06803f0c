package guard

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

const (
	trailerKey  = "Guard-Waive"
	waiversName = "waivers.json"
)

// A Waiver sets a rule aside: for an agent's task, or in a commit's message.
type Waiver struct {
	Rule    string    `json:"rule"`
	Reason  string    `json:"reason"`
	Task    string    `json:"task,omitempty"`
	Commit  string    `json:"commit,omitempty"`
	Granted time.Time `json:"granted,omitzero"`
}

// covers reports whether the waiver sets aside the rule of a violation.
func (w Waiver) covers(v Violation) bool {
	if w.Task != "" && !waivable(v.rule) {
		return false
	}
	return w.Reason != "" && v.rule.Named(w.Rule)
}

// waivable reports whether an agent can be let past a rule.
func waivable(rule guardrules.Rule) bool {
	return rule.Kind != guardrules.ForbiddenPaths && rule.Kind != guardrules.SelfProtection
}

// A Waived is a violation that a waiver covers.
type Waived struct {
	Violation
	Waiver Waiver `json:"waiver"`
}

// applyWaivers splits violations into those that stand and those set aside.
func applyWaivers(found []Violation, waivers []Waiver) (standing []Violation, waived []Waived) {
	for _, v := range found {
		if i := slices.IndexFunc(waivers, func(w Waiver) bool { return w.covers(v) }); i >= 0 {
			waived = append(waived, Waived{v, waivers[i]})
		} else {
			standing = append(standing, v)
		}
	}
	return standing, waived
}

// parseTrailers reads the waivers in a commit message. They count on any line,
// since a squash merge moves trailers up and indents them.
func parseTrailers(message string) (waivers []Waiver) {
	for line := range strings.Lines(message) {
		if strings.Contains(line, "------------------------ >8 ------------------------") {
			break // the diff of `git commit --verbose` follows
		}
		key, value, _ := strings.Cut(line, ":")
		if words := strings.Fields(value); strings.EqualFold(strings.TrimSpace(key), trailerKey) && len(words) > 0 {
			rule := strings.Trim(strings.TrimRight(words[0], ":,"), "'\"`")
			waivers = append(waivers, Waiver{Rule: rule, Reason: strings.Join(words[1:], " ")})
		}
	}
	return waivers
}

// waiverFiles lists the file of waivers that all worktrees share, and then this checkout's own.
func (p *Project) waiverFiles() []string {
	shared := filepath.Join(session.SharedDir(p.Root), "guard", waiversName)
	return slices.Compact([]string{shared, p.abs(stateDir + "/" + waiversName)})
}

// waiversIn reads the waivers of the tasks that are still active.
func (p *Project) waiversIn(file string) ([]Waiver, error) {
	var record struct{ Waivers []Waiver }
	err := p.readRecord(file, &record)
	return slices.DeleteFunc(record.Waivers, func(w Waiver) bool {
		t := p.tasks.Named(w.Task)
		return w.Task == "" || t == nil || t.Archived()
	}), err
}

// Waivers lists the waivers of the tasks that are still active.
func (p *Project) Waivers() (all []Waiver, err error) {
	for _, file := range p.waiverFiles() {
		waivers, failure := p.waiversIn(file)
		all, err = append(all, waivers...), errors.Join(err, failure)
	}
	return all, err
}

// waiversOf lists the waivers of a task, which may be nil.
func (p *Project) waiversOf(t *task.Task) ([]Waiver, error) {
	if t == nil {
		return nil, nil
	}
	waivers, err := p.Waivers()
	return slices.DeleteFunc(waivers, func(w Waiver) bool { return w.Task != t.Name }), err
}

// waivableRules lists the rules that a waiver may name: those in the rule files,
// and allowed_paths, which any task may set.
func waivableRules(rules *guardrules.Set) []guardrules.Rule {
	return append(rules.Rules(), guardrules.Rule{Kind: guardrules.AllowedPaths})
}

// unknownRule says that name is no rule, or returns nil.
func unknownRule(rules []guardrules.Rule, name string) error {
	var ids []string
	for _, rule := range rules {
		if rule.Named(name) {
			return nil
		}
		ids = append(ids, rule.ID(), string(rule.Kind))
	}
	if nearest := schemas.Nearest(name, ids); nearest != "" {
		return exit.Errorf(exit.Usage, "no rule is called %q; did you mean %s?", name, nearest)
	}
	return exit.Errorf(exit.Usage, "no rule is called %q; `guard status` lists them", name)
}

// Waive lets the agents that work on a task past a rule.
func (p *Project) Waive(t *task.Task, name, reason string) error {
	rules := waivableRules(p.Rules)
	if err := unknownRule(rules, name); err != nil {
		return err
	}
	for _, rule := range rules {
		if rule.Named(name) && !waivable(rule) {
			return fmt.Errorf("%s cannot be waived for an agent; make the change yourself, and commit it with a %s trailer",
				rule.ID(), trailerKey)
		}
	}
	if reason = text.OneLine(reason); reason == "" {
		reason = "granted for task " + t.Name
	}
	now := time.Now().UTC().Truncate(time.Second)
	_, err := p.replaceWaiver(t, name, Waiver{Rule: name, Reason: reason, Task: t.Name, Granted: now})
	p.log(Decision{Gate: "waive", Verdict: Waive, Task: t.Name, Subject: reason, Rules: []string{name}})
	return err
}

// Revoke takes a waiver back.
func (p *Project) Revoke(t *task.Task, name string) error {
	found, err := p.replaceWaiver(t, name)
	if err == nil && !found {
		return fmt.Errorf("task %s has no waiver of %s", t.Name, name)
	}
	p.log(Decision{Gate: "waive", Verdict: Deny, Task: t.Name, Subject: "revoked", Rules: []string{name}})
	return err
}

func (p *Project) replaceWaiver(t *task.Task, name string, with ...Waiver) (found bool, err error) {
	unlock, err := lockRecords(t.Root)
	if err != nil {
		return false, err
	}
	defer unlock()
	for _, file := range p.waiverFiles() {
		waivers, err := p.waiversIn(file)
		before := len(waivers)
		waivers = slices.DeleteFunc(waivers, func(w Waiver) bool { return w.Task == t.Name && strings.EqualFold(w.Rule, name) })
		if err == nil && (len(waivers) < before || len(with) > 0) {
			err = writeRecord(file, map[string]any{"waivers": append(waivers, with...)})
		}
		if err != nil {
			return false, err
		}
		found, with = found || len(waivers) < before, nil
	}
	return found, nil
}
