package guardrules

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// defaultGuardTimeout bounds a checkpoint's or a step's command.
const defaultGuardTimeout = 10 * time.Minute

// A guardFile turns one file into rules. It repeats the few checks of the
// schema that decoding does not make, since a hook does not validate.
type guardFile struct {
	*guardReader
	folder      guardFolder
	name, layer string
	data        []byte
	doc         *schemas.Document
}

func (f *guardFile) read() {
	switch f.layer {
	case projectLayer:
		f.project()
	case taskLayer:
		f.task()
	case actionLayer:
		f.action()
	case outputLayer:
		f.output()
	case testsLayer:
		f.tests()
		return
	}
	f.guard.Files = append(f.guard.Files, f.name)
}

// load decodes the file and reports whether it was free of mistakes.
func (f *guardFile) load(into any) bool {
	var problems schemas.Diagnostics
	f.doc, problems = f.decode(schemas.Kind("guard-"+f.layer), f.name, f.data, into)
	f.problems.Add(withGuardKeyHints(problems, f.layer)...)
	return !problems.HasErrors()
}

// mayRun reports whether the file's commands may run, and notes a pack whose
// commands may not.
func (f *guardFile) mayRun() bool {
	if !f.folder.runs && !slices.Contains(f.guard.Unaccepted, f.folder.pack) {
		f.guard.Unaccepted = append(f.guard.Unaccepted, f.folder.pack)
	}
	return f.folder.runs
}

// A keyPath locates a value in a file.
type keyPath []string

func (p keyPath) key(key string) keyPath { return append(slices.Clip(p), key) }
func (p keyPath) index(i int) keyPath    { return p.key(strconv.Itoa(i)) }

func (f *guardFile) rule(kind Kind, subject string, at keyPath) Rule {
	return Rule{Kind: kind, Subject: subject, At: f.doc.At(at...)}
}

func (f *guardFile) check(ok bool, at keyPath, format string, args ...any) bool {
	if !ok {
		f.problems.Add(schemas.Errorf(f.doc.At(at...), format, args...))
	}
	return ok
}

func (f *guardFile) globs(texts []string, at keyPath) match.PathGlobs {
	globs := make(match.PathGlobs, len(texts))
	for i, text := range texts {
		var err error
		globs[i], err = match.ParsePathGlob(text)
		f.check(err == nil, at.index(i), "%v", err)
	}
	return globs
}

func (f *guardFile) timeout(text string, at keyPath) time.Duration {
	if text == "" {
		return defaultGuardTimeout
	}
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if strings.Trim(text, "0123456789.") == "" {
		text += "s"
	}
	timeout, err := time.ParseDuration(text)
	f.check(err == nil && timeout > 0, at.key("timeout"), "a timeout is written like 90s or 5m")
	return timeout
}

type projectRules struct {
	ReadOnly     []string `yaml:"read_only_paths"`
	Forbidden    []string `yaml:"forbidden_paths"`
	NeedTask     []string `yaml:"require_task"`
	Dependencies []string `yaml:"forbidden_dependencies"`
	Tools        []string `yaml:"allowed_tools"`
}

func (f *guardFile) project() {
	var file struct {
		Bare        projectRules `yaml:",inline"`
		Constraints projectRules
	}
	if f.load(&file) {
		f.projectRules(file.Bare, nil)
		f.projectRules(file.Constraints, keyPath{"constraints"})
	}
}

func (f *guardFile) projectRules(constraints projectRules, top keyPath) {
	f.guard.Paths = slices.Concat(f.guard.Paths,
		f.paths(ForbiddenPaths, constraints.Forbidden, top), f.paths(ReadOnlyPaths, constraints.ReadOnly, top))
	f.guard.NeedTask = append(f.guard.NeedTask, f.paths(RequireTask, constraints.NeedTask, top)...)
	for i, name := range constraints.Dependencies {
		at := top.key(string(ForbiddenDependencies)).index(i)
		f.check(!strings.ContainsAny(name, "<>=~^ "), at, "give a package's name, without a version")
		f.guard.Dependencies = append(f.guard.Dependencies, f.rule(ForbiddenDependencies, name, at))
	}
	if at := top.key(string(AllowedTools)); constraints.Tools != nil {
		for i, tool := range constraints.Tools {
			const message = "give a program's name alone; deny_commands can rule out some of its uses"
			f.check(!strings.ContainsAny(tool, " ("), at.index(i), message)
		}
		rule := Rule{Kind: AllowedTools, At: f.doc.KeyAt(at...)}
		f.guard.Tools = append(f.guard.Tools, ListRule{Rule: rule, Values: constraints.Tools})
	}
}

func (f *guardFile) paths(kind Kind, texts []string, top keyPath) (rules []PathRule) {
	at := top.key(string(kind))
	for i, glob := range f.globs(texts, at) {
		rules = append(rules, PathRule{f.rule(kind, glob.Text, at.index(i)), glob})
	}
	return rules
}

func (f *guardFile) task() {
	var file struct {
		Type     string   `yaml:"task_type"`
		Allowed  []string `yaml:"allowed_paths"`
		Workflow []struct {
			Name, Description, Timeout string
			Outputs                    []string `yaml:"must_output"`
			Commands                   []string `yaml:"must_pass"`
			Allowed                    []string `yaml:"allowed_paths"`
			Once                       bool
		}
	}
	if !f.load(&file) || len(file.Workflow)+len(file.Allowed) == 0 {
		return
	}
	_, named, _ := strings.Cut(strings.TrimSuffix(path.Base(f.name), path.Ext(f.name)), ".")
	devType := cmp.Or(file.Type, named, DefaultDevType)
	agree := named == "" || strings.EqualFold(named, devType)
	f.check(agree, keyPath{"task_type"}, "the file's name says %q, and task_type says %q", named, devType)
	if other := f.guard.Workflow(devType); other != nil {
		f.check(f.folder.pack != "", nil, "%s already has the steps for %q", other.At.File, devType)
		return
	}
	rule := StepsRule{Rule: Rule{Kind: WorkflowSteps, Subject: devType, At: f.doc.KeyAt("workflow")}}
	rule.Allowed, rule.AllowedAt = f.globs(file.Allowed, keyPath{"allowed_paths"}), f.doc.KeyAt("allowed_paths")
	seen := map[string]bool{}
	for i, step := range file.Workflow {
		at := keyPath{"workflow"}.index(i)
		f.check(step.Name != "", at, "a step needs a name")
		f.check(!seen[strings.ToLower(step.Name)], at, "there is already a step called %q", step.Name)
		seen[strings.ToLower(step.Name)] = true
		if len(step.Commands) > 0 && !f.mayRun() {
			step.Commands = nil
		}
		rule.Steps = append(rule.Steps, Step{
			Name: step.Name, Description: step.Description, At: f.doc.At(at...), Outputs: step.Outputs, Commands: step.Commands,
			Timeout: f.timeout(step.Timeout, at), Allowed: f.globs(step.Allowed, at.key("allowed_paths")), Once: step.Once,
		})
	}
	f.guard.Workflows = append(f.guard.Workflows, rule)
}

// DefaultDevType is the dev_type of a task that has none.
const DefaultDevType = "implement"

// A deniedCommand is written as a command, or as a command and a message.
type deniedCommand struct{ Command, Message string }

func (d *deniedCommand) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		d.Command = node.Value
		return nil
	}
	type plain deniedCommand
	return node.Decode((*plain)(d))
}

// commandPattern accepts a permission rule's spelling too: Bash(git push:*).
func (f *guardFile) commandPattern(text string, at keyPath) string {
	text = strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "Bash("); ok {
		text = strings.TrimSuffix(strings.TrimSuffix(inner, ")"), ":*")
	}
	f.check(text != "" && !strings.ContainsAny(text, "|&;<>\n"), at, "give one command, without pipes, lists or redirects")
	return text
}

func (f *guardFile) action() {
	var file struct {
		Deny        []deniedCommand `yaml:"deny_commands"`
		Checkpoints []struct {
			Name, Description, Run, Timeout string
			Before, Exclude                 []string
			Silent                          bool     `yaml:"errorsNeedToBeEmpty"`
			EmptyFiles                      []string `yaml:"expectedFilesNeedToBeEmpty"`
		}
	}
	if !f.load(&file) {
		return
	}
	for i, denied := range file.Deny {
		at := keyPath{string(DenyCommands)}.index(i)
		rule := f.rule(DenyCommands, f.commandPattern(denied.Command, at), at)
		rule.Message = denied.Message
		f.guard.Commands = append(f.guard.Commands, rule)
	}
	for i, c := range file.Checkpoints {
		at := keyPath{string(Checkpoints)}.index(i)
		f.check(c.Name != "" && strings.TrimSpace(c.Run) != "", at, "a checkpoint needs a name and a command to run")
		rule := f.rule(Checkpoints, c.Name, at)
		checkpoint := Checkpoint{Rule: rule, Run: c.Run, Timeout: f.timeout(c.Timeout, at), Silent: c.Silent}
		checkpoint.Exclude = f.globs(c.Exclude, at.key("exclude"))
		if len(c.Before) == 0 {
			c.Before = []string{"git commit"}
		}
		for n, before := range c.Before {
			checkpoint.Before = append(checkpoint.Before, f.commandPattern(before, at.key("before").index(n)))
		}
		for n, name := range c.EmptyFiles {
			name = path.Clean(strings.ReplaceAll(name, `\`, "/"))
			f.check(fs.ValidPath(name), at.key("expectedFilesNeedToBeEmpty").index(n), "a path must be inside the project")
			checkpoint.EmptyFiles = append(checkpoint.EmptyFiles, name)
		}
		sameName := func(o Checkpoint) bool { return strings.EqualFold(o.Subject, c.Name) }
		if other := slices.IndexFunc(f.guard.Checkpoints, sameName); other >= 0 {
			f.check(f.folder.pack != "", at, "%s already has a checkpoint called %q", f.guard.Checkpoints[other].At, c.Name)
		} else if f.mayRun() {
			f.guard.Checkpoints = append(f.guard.Checkpoints, checkpoint)
		}
	}
}

func (f *guardFile) tests() {
	var file struct{ Cases []Case }
	if !f.load(&file) {
		return
	}
	for i, example := range file.Cases {
		at := keyPath{"cases"}.index(i)
		acts := []string{example.Run, example.Write, example.Delete}
		acts = slices.DeleteFunc(acts, func(act string) bool { return act == "" })
		f.check(len(acts) == 1, at, "a case needs exactly one of run, write and delete")
		example.At = f.doc.At(at...)
		f.cases = append(f.cases, example)
	}
}
