package guard

import (
	"fmt"
	"regexp"

	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/deps"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
)

// The checks in this file are the same at every gate.

func pathViolation(rule guardrules.PathRule, name string) Violation {
	if rule.Kind == guardrules.ForbiddenPaths {
		v := violation(rule.Rule, name, name+" may not be changed, moved or deleted", "Leave it as it is.")
		v.forAgent = "Tell the user if the work needs it."
		return v
	}
	return violation(rule.Rule, name, name+" is read-only", "Leave it as it is.").orWaiver()
}

func protectedPath(rules *guardrules.Set, name string) (found []Violation) {
	for _, rule := range rules.Paths {
		if rule.Glob.Match(name) {
			found = append(found, pathViolation(rule, name))
		}
	}
	return found
}

// forbiddenPackages judges packages that are new to the project. manifest is
// empty for an install command.
func forbiddenPackages(rules *guardrules.Set, manifest string, packages []deps.Package) (found []Violation) {
	for _, added := range packages {
		for _, rule := range rules.Dependencies {
			if added.Matches(rule.Subject) {
				problem := fmt.Sprintf("the %s package %s may not be added", added.Ecosystem, added.Name)
				found = append(found, violation(rule, manifest, problem, "Use what the project already has.").orWaiver())
			}
		}
	}
	return found
}

// A lineChecker applies the rules that look at added lines one by one.
type lineChecker struct {
	rules    *guardrules.Set
	compiled map[string]*regexp.Regexp
}

func newLineChecker(rules *guardrules.Set) *lineChecker {
	return &lineChecker{rules, map[string]*regexp.Regexp{}}
}

func (c *lineChecker) patterns(name string, lines []diff.Line) (found []Violation) {
	for _, rule := range c.rules.Patterns {
		if len(lines) == 0 || len(rule.Paths) > 0 && !rule.Paths.Match(name) {
			continue
		}
		if c.compiled[rule.Regex] == nil {
			c.compiled[rule.Regex] = regexp.MustCompile(rule.Regex) // the loader has parsed it
		}
		for _, line := range lines {
			// The message leaves the line out, since the pattern may be one for secrets.
			if c.compiled[rule.Regex].MatchString(line.Text) {
				v := violation(rule.Rule, name, "an added line matches `"+rule.Regex+"`", "Write it another way.")
				found = append(found, atLine(line.Number, v))
			}
		}
	}
	return found
}

func (c *lineChecker) secrets(name string, lines []diff.Line) (found []Violation) {
	for _, rule := range c.rules.Secrets {
		if rule.Exclude.Match(name) {
			continue
		}
		for _, line := range lines {
			if kind := secretIn(line.Text); kind != "" {
				found = append(found, atLine(line.Number, violation(rule.Rule, name, "an added line holds a secret: "+kind,
					"Read it from the environment or from an ignored file, and revoke it if it has been shared.")))
			}
		}
	}
	return found
}

func atLine(number int, v Violation) Violation {
	v.Line = number
	return v
}
