package guard

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/comments"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/deps"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
)

// The rules in this file need a file's whole text, to tell its code from its comments.

// readsSource reports whether any of them may apply to a file.
func readsSource(rules *guardrules.Set, name string) bool {
	return len(rules.Languages) > 0 && comments.Known(name) || len(rules.Dependencies) > 0 && deps.EcosystemOf(name) != ""
}

// source judges the lines that a change adds to a file. It asks for the earlier text only if
// there is a forbidden import.
func (c *lineChecker) source(name, after string, added []diff.Line, before func() string) []Violation {
	return append(c.languages(name, after, added), c.imports(name, after, added, before)...)
}

func (c *lineChecker) languages(name, after string, added []diff.Line) (found []Violation) {
	for _, rule := range c.rules.Languages {
		if rule.Exclude.Match(name) || !comments.Known(name) {
			continue
		}
		foreign := comments.Foreign(name, after, rule.Values)
		for _, line := range added {
			if kind := foreign[line.Number]; kind != "" {
				problem := fmt.Sprintf("the %s is not written in %s", kind, strings.Join(rule.Values, " or "))
				found = append(found, atLine(line.Number, violation(rule.Rule, name, problem, "")))
			}
		}
	}
	return found
}

// imports finds the forbidden packages that a file starts to import. A rule of "*" alone is left
// out, since an import does not show whether its package is new to the project.
func (c *lineChecker) imports(name, after string, added []diff.Line, before func() string) (found []Violation) {
	if len(c.rules.Dependencies) == 0 || len(added) == 0 {
		return nil
	}
	file, earlier := diff.File{Added: added}, sync.OnceValue(func() []deps.Import { return deps.Imports(name, before()) })
	for _, used := range deps.Imports(name, after) {
		for _, rule := range c.rules.Dependencies {
			same := func(other deps.Import) bool { return other.Package == used.Package }
			if rule.Subject != "*" && file.Adds(used.Line) && used.Matches(rule.Subject) && !slices.ContainsFunc(earlier(), same) {
				problem := fmt.Sprintf("the %s package %s may not be imported", used.Ecosystem, used.Name)
				v := violation(rule, name, problem, "Do without it.").orWaiver()
				found = append(found, atLine(used.Line, v))
			}
		}
	}
	return found
}

// readsText reports whether any rule that a hook applies depends on what a file holds.
func readsText(rules *guardrules.Set, name string) bool {
	if isTaskData(name) {
		return len(rules.Secrets) > 0
	}
	_, isManifest := deps.ManifestFor(name)
	return len(rules.Patterns)+len(rules.Secrets) > 0 || readsSource(rules, name) || isManifest && len(rules.Dependencies) > 0
}

// change judges a file by its text before and after a change, as a hook does.
func (c *lineChecker) change(name, before, after string, added []diff.Line) []Violation {
	found := c.secrets(name, added)
	if isTaskData(name) || holdsRules(name) { // a rule file would match its own patterns
		return found
	}
	found = slices.Concat(c.patterns(name, added), found, c.source(name, after, added, func() string { return before }))
	if manifest, ok := deps.ManifestFor(name); ok && len(c.rules.Dependencies) > 0 {
		// A manifest may be broken between two edits; the diff gates refuse it then.
		packages, _ := manifest.Added(before, after)
		found = append(found, forbiddenPackages(c.rules, name, packages)...)
	}
	return found
}
