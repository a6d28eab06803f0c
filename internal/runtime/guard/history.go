package guard

import (
	"fmt"

	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
)

// judgeHistory finds the secrets that a branch's commits add and its end result no longer has.
// A merge would still publish them.
func (c *check) judgeHistory() error {
	var scans bool
	for _, rules := range c.ruleSets {
		scans = scans || len(rules.Secrets) > 0
	}
	if !scans || c.Base == "" {
		return nil
	}
	reported := map[string]bool{} // the lines, by their text
	for _, file := range c.change.Files {
		for _, line := range file.Added {
			if c.hasSecretAt(file.Path, line) {
				reported[line.Text] = true
			}
		}
	}
	generated := c.outputs()
	return c.change.EachCommit(func(commit string, files []diff.File) {
		for _, file := range files {
			for _, line := range file.Added {
				if !generated[file.Path] && !reported[line.Text] && c.judgeOldLine(commit, file.Path, line) {
					reported[line.Text] = true
				}
			}
		}
	})
}

func (c *check) hasSecretAt(name string, line diff.Line) bool {
	for _, rules := range c.ruleSets {
		if len(newLineChecker(rules).secrets(name, []diff.Line{line})) > 0 {
			return true
		}
	}
	return false
}

func (c *check) judgeOldLine(commit, name string, line diff.Line) (found bool) {
	for _, rules := range c.ruleSets {
		for _, v := range newLineChecker(rules).secrets(name, []diff.Line{line}) {
			v.Problem = fmt.Sprintf("in commit %.7s, %s", commit, v.Problem)
			v.Advice = "The history keeps it, so rewrite that commit, and revoke the secret if it has been pushed."
			c.add(v)
			found = true
		}
	}
	return found
}
