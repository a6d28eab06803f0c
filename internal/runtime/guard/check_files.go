package guard

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/deps"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/python"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

func pathsOf(file diff.File) []string {
	if file.From != "" {
		return []string{file.From, file.Path}
	}
	return []string{file.Path}
}

// outputs maps each file that we generate to whether all of it is ours.
func (p *Project) outputs() map[string]bool {
	const maxLockBytes = 256 << 20
	outputs := map[string]bool{lock.File: true, trellisdir.Policy: true}
	data, _ := fsx.ReadFile(p.files, lock.File, maxLockBytes) // without it, every file is judged
	for _, record := range lock.Parse(data).Records {
		outputs[record.Path] = record.Kind == lock.Whole
	}
	return outputs
}

func (c *check) judgeFiles() (err error) {
	outputs := c.outputs()
	ours := func(f diff.File) bool { return isTaskData(f.Path) || outputs[f.Path] }
	written := slices.DeleteFunc(slices.Clone(c.change.Files), ours)
	// A file that is partly generated is scanned, but does not count towards the size limits.
	counted := slices.DeleteFunc(slices.Clone(written), func(f diff.File) bool { _, shared := outputs[f.Path]; return shared })
	for _, rules := range c.ruleSets {
		for _, file := range c.change.Files {
			for _, name := range pathsOf(file) {
				c.add(protectedPath(rules, name)...)
			}
			err = errors.Join(err, c.judgeManifest(rules, file))
		}
		lines := newLineChecker(rules)
		for _, file := range c.change.Files {
			if !outputs[file.Path] {
				c.add(lines.secrets(file.Path, file.Added)...)
			}
			if !ours(file) && !holdsRules(file.Path) { // a rule file would match its own patterns
				c.add(lines.patterns(file.Path, file.Added)...)
			}
		}
		for _, rule := range rules.Sizes {
			size := 0
			for _, file := range counted {
				size += sizeOf(rule, file.Path, len(file.Added))
			}
			c.add(tooLarge(rule, size)...)
		}
		err = errors.Join(err, c.judgeSources(lines, written), c.judgePython(rules, written))
	}
	return err
}

// sizeOf returns what a changed file counts towards a limit.
func sizeOf(rule guardrules.SizeRule, name string, addedLines int) int {
	switch {
	case rule.Exclude.Match(name):
		return 0
	case rule.Kind == guardrules.MaxAddedLines:
		return addedLines
	}
	return 1
}

func tooLarge(rule guardrules.SizeRule, size int) []Violation {
	if size <= rule.Limit {
		return nil
	}
	problem := "the change touches " + text.Count(size, "file")
	if rule.Kind == guardrules.MaxAddedLines {
		problem = "the change adds " + text.Count(size, "line")
	}
	problem += fmt.Sprintf(", and the limit is %d", rule.Limit)
	return []Violation{violation(rule.Rule, "", problem, "Leave out what the task does not need, or split it.")}
}

func (c *check) judgeManifest(rules *guardrules.Set, file diff.File) error {
	manifest, ok := deps.ManifestFor(file.Path)
	if !ok || len(rules.Dependencies) == 0 || file.Deleted {
		return nil
	}
	before, err := c.change.Before(file)
	after, afterErr := c.change.After(file)
	if err = errors.Join(err, afterErr); err != nil {
		return err
	}
	added, err := manifest.Declared(after[0])
	if err != nil {
		problem := "its dependencies cannot be read: " + text.OneLine(err.Error())
		c.add(violation(rules.Dependencies[0], file.Path, problem, "Repair the file."))
		return nil
	}
	if _, wasManifest := deps.ManifestFor(pathsOf(file)[0]); !wasManifest {
		before = nil
	}
	for _, earlier := range before {
		since, _ := manifest.Added(earlier, after[0])
		added = slices.DeleteFunc(added, func(p deps.Package) bool { return !slices.Contains(since, p) })
	}
	for _, p := range added {
		line := 0
		if i := slices.IndexFunc(file.Added, func(l diff.Line) bool { return p.NamedIn(l.Text) }); i >= 0 {
			line = file.Added[i].Number
		}
		for _, v := range forbiddenPackages(rules, file.Path, []deps.Package{p}) {
			c.add(atLine(line, v))
		}
	}
	return nil
}

func (c *check) judgeSources(lines *lineChecker, files []diff.File) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f diff.File) bool {
		return len(f.Added) == 0 || !readsSource(lines.rules, f.Path)
	})
	texts, err := c.change.After(files...)
	for i, after := range texts {
		c.add(lines.source(files[i].Path, after, files[i].Added, func() string {
			before, failure := c.change.Before(files[i])
			err = errors.Join(err, failure)
			return strings.Join(before, "\n")
		})...)
	}
	return err
}

func (c *check) judgePython(rules *guardrules.Set, files []diff.File) error {
	addsNoPython := func(f diff.File) bool { return path.Ext(f.Path) != ".py" || len(f.Added) == 0 }
	files = slices.DeleteFunc(slices.Clone(files), addsNoPython)
	if len(rules.Python) == 0 || len(files) == 0 {
		return nil
	}
	texts, err := c.change.After(files...)
	if err != nil {
		return err
	}
	sources := make([]python.Source, len(files))
	for i, file := range files {
		sources[i] = python.Source{Path: file.Path, Text: texts[i]}
	}
	for _, rule := range rules.Python {
		if !slices.ContainsFunc(files, func(f diff.File) bool { return !rule.Exclude.Match(f.Path) }) {
			continue
		}
		findings, err := python.Check(c.Root, rule, sources)
		if err != nil {
			const advice = "Install or update ruff, for example with `pip install ruff`."
			c.add(violation(rule.Rule, "", text.OneLine(err.Error()), advice))
		}
		for _, finding := range findings {
			file := files[finding.Source]
			if rule.Exclude.Match(file.Path) {
				continue
			}
			if finding.Unparsed {
				const problem = "the rule cannot be checked, since ruff cannot parse the file"
				c.add(violation(rule.Rule, file.Path, problem, "Repair its syntax."))
			} else if file.Adds(finding.Line) {
				c.add(atLine(finding.Line, violation(rule.Rule, file.Path, finding.Message, "")))
			}
		}
	}
	return nil
}
