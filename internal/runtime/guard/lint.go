package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/deps"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// maxUsefulRules is about where rules start to get in the way of ordinary work.
const maxUsefulRules = 30

// A linter looks for rules that no longer do what they were written for.
type linter struct {
	*Project
	names    []string // the project's files
	findings schemas.Diagnostics
}

// Lint finds rules that match nothing, steps and checkpoints that verify
// nothing, repeats, and too many rules.
func (p *Project) Lint() (schemas.Diagnostics, error) {
	names, err := diff.Files(p.Root, ".")
	l := &linter{Project: p, names: names, findings: schemas.Diagnostics{}}
	l.stalePaths()
	l.staleLanguages()
	l.emptyChecks()
	rules, seen := p.Rules.Rules(), map[string]schemas.Position{}
	for _, rule := range rules {
		if first, repeated := seen[rule.ID()]; repeated && rule.Subject != "" && rule.Kind != guardrules.ForbiddenPatterns {
			l.warn(rule.At, "remove one of them", "%s repeats the rule at %s", rule.ID(), first)
		}
		seen[rule.ID()] = rule.At
	}
	if len(rules) > maxUsefulRules {
		const hint = "keep the rules that answer something that really went wrong; `guard log --denied` shows which ever deny"
		l.warn(rules[maxUsefulRules].At, hint,
			"there are %d rules, and with more than %d agents start to work around them", len(rules), maxUsefulRules)
	}
	return append(schemas.Diagnostics{}, l.findings.Sorted()...), err
}

func (l *linter) warn(at schemas.Position, hint, format string, args ...any) {
	l.findings.Add(schemas.Warnf(at, format, args...).WithHint("%s", hint))
}

func (l *linter) stalePaths() {
	check := func(at schemas.Position, globs ...match.PathGlob) {
		for _, glob := range globs {
			// A folder such as node_modules/ is there without git knowing of it.
			onDisk := glob.Literal() && l.exists(glob.Base) || glob.Match(glob.Text) && l.exists(glob.Text)
			if !onDisk && !slices.ContainsFunc(l.names, glob.Match) {
				l.warn(at, "correct the path, or remove the rule", "%s matches no file", glob.Text)
			}
		}
	}
	for _, rule := range slices.Concat(l.Rules.Paths, l.Rules.NeedTask) {
		check(rule.At, rule.Glob)
	}
	for _, rule := range l.Rules.Patterns {
		check(rule.At, rule.Paths...)
	}
	for _, rule := range l.Rules.Workflows {
		check(rule.AllowedAt, rule.Allowed...)
		for _, step := range rule.Steps {
			check(step.At, step.Allowed...)
		}
	}
}

func (l *linter) staleLanguages() {
	ecosystems := map[deps.Ecosystem]bool{}
	for _, name := range l.names {
		if manifest, ok := deps.ManifestFor(name); ok {
			ecosystems[manifest.Ecosystem] = true
		}
	}
	hasPython := slices.ContainsFunc(l.names, func(name string) bool { return path.Ext(name) == ".py" })
	for _, rule := range l.Rules.Dependencies {
		// A Go module's path starts with a host, so a bare name cannot be one.
		canBeGo := ecosystems[deps.Go] && strings.ContainsAny(rule.Subject, ".*")
		if !canBeGo && !hasPython && !ecosystems[deps.Python] && !ecosystems[deps.NPM] && !ecosystems[deps.Cargo] {
			l.warn(rule.At, "remove the rule", "no manifest in the project could name %s", rule.Subject)
		}
	}
	for _, rule := range l.Rules.Python {
		if !hasPython {
			l.warn(rule.At, "remove the rule", "%s is for Python, and the project has no .py file", rule.Kind)
		}
	}
}

func (l *linter) emptyChecks() {
	for _, workflow := range l.Rules.Workflows {
		for _, step := range workflow.Steps {
			if len(step.Outputs) == 0 && !slices.ContainsFunc(step.Commands, l.canFail) {
				const hint = "give it must_output, or a must_pass command that can fail"
				l.warn(step.At, hint, "step %s verifies nothing", step.Name)
			}
		}
	}
	for _, checkpoint := range l.Rules.Checkpoints {
		if !checkpoint.Silent && len(checkpoint.EmptyFiles) == 0 && !l.canFail(checkpoint.Run) {
			l.warn(checkpoint.At, "run a command that can fail", "checkpoint %s verifies nothing", checkpoint.Subject)
		}
	}
}

// canFail is false for the likes of `echo ok` and `make lint || true`.
func (l *linter) canFail(line string) bool {
	commands, err := shell.Parse(line, l.Root)
	succeeds := func(c shell.Command) bool {
		return shell.Among(c.Name(), "true : echo printf") || c.String() == "exit 0"
	}
	if err != nil || len(commands) == 0 {
		return err != nil
	}
	last := commands[len(commands)-1]
	beforeLast := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(line), last.Source))
	excused := succeeds(last) && strings.HasSuffix(beforeLast, "||")
	return !excused && slices.ContainsFunc(commands, func(c shell.Command) bool { return !succeeds(c) })
}
