// Package guard enforces a project's guardrails. One set of rules is checked at
// three places, called gates. A client's hook judges a tool call before it runs
// (judge.go). The git hook and CI judge the diff, whatever made it (check.go).
// The rule files are read by internal/source/guardrules.
package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

const (
	// stateDir holds this checkout's records, such as checkpoints' passes.
	stateDir = trellisdir.Runtime + "/guard"
	// ourGitFolder lies in git's own folder, and holds the log.
	ourGitFolder   = "trellis-gen"
	maxRecordBytes = 256 << 20
)

// A Project is a project's folder and its rules.
type Project struct {
	Root  string // absolute, with links resolved
	Rules *guardrules.Set
	Cases []guardrules.Case

	files   fs.FS
	tasks   *task.Store
	program string // see command
}

// Load reads and validates the rules of the project at root. Broken rules give
// schemas.Diagnostics as the error.
func Load(root string) (*Project, error) {
	p := newProject(root)
	var problems schemas.Diagnostics
	p.Rules, p.Cases, problems = guardrules.Load(p.files)
	return p, problems.Err()
}

// open is Load without the schema validation, which is too slow for a hook.
func open(root string) (*Project, error) {
	p := newProject(root)
	var problems schemas.Diagnostics
	p.Rules, problems = guardrules.Read(p.files)
	return p, problems.Err()
}

func newProject(root string) *Project {
	root = shell.Real(root)
	match.FollowDisk(root)
	return &Project{Root: root, files: os.DirFS(root), tasks: task.Open(root)}
}

// command is how this program is called in the project.
func (p *Project) command() string {
	if p.program == "" {
		config, _ := spec.ReadConfig(p.files) // a broken config still gives the default
		p.program = config.Runtime.Command
	}
	return p.program
}

func (p *Project) abs(name string) string { return filepath.Join(p.Root, filepath.FromSlash(name)) }

func (p *Project) exists(name string) bool { return fsx.Exists(p.abs(name)) }

// readText returns a file's text, or "" if it is missing or is not text.
func (p *Project) readText(name string) string {
	data, _ := fsx.ReadFile(p.files, name, trellisdir.MaxTextBytes)
	source, _ := text.Decode(data)
	return source
}

// readRecord reads the record at an absolute path. It leaves into as it is if there is none.
func (p *Project) readRecord(file string, into any) error {
	data, err := fsx.ReadFile(os.DirFS(filepath.Dir(file)), filepath.Base(file), maxRecordBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("%s is damaged, and a person has to repair or delete it: %w", p.show(file), err)
	}
	return nil
}

// show names an absolute path from the project's root, if it lies there.
func (p *Project) show(file string) string {
	if name, inside := below(file, p.Root); inside {
		return name
	}
	return file
}

func writeRecord(file string, record any) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return fsx.WriteFile(file, append(data, '\n'), 0o666)
}

// writeState writes one of the records in stateDir.
func (p *Project) writeState(name string, record any) error {
	unlock, err := lockRecords(p.Root)
	if err != nil {
		return err
	}
	defer unlock()
	return writeRecord(p.abs(name), record)
}

// lockRecords serialises changes to a checkout's records, and has git ignore them.
func lockRecords(root string) (unlock func(), err error) { return trellisdir.Lock(root, "guard/lock") }

// isTaskData reports whether a file belongs to a task, a journal or the runtime,
// and so is no part of the work that the rules judge.
func isTaskData(name string) bool {
	folders := []string{task.Dir, trellisdir.Name + "/workspace", trellisdir.Runtime}
	return slices.ContainsFunc(folders, func(folder string) bool { return match.PathWithin(name, folder) })
}

// A Violation is one breach of one rule.
type Violation struct {
	Rule    string           `json:"rule"`
	Source  schemas.Position `json:"source,omitzero"` // where the rule is written
	Path    string           `json:"path,omitempty"`
	Line    int              `json:"line,omitempty"`
	Problem string           `json:"problem"`
	Advice  string           `json:"advice,omitempty"`

	rule guardrules.Rule
	// forAgent is advice that only an agent needs.
	forAgent string
}

// violation uses the rule's own message, if it has one, in place of our advice.
func violation(rule guardrules.Rule, path, problem, advice string) Violation {
	if rule.Message != "" {
		advice = rule.Message
	}
	return Violation{Rule: rule.ID(), Source: rule.At, Path: path, Problem: problem, Advice: advice, rule: rule}
}

// orWaiver tells an agent that a person can let it past the rule.
func (v Violation) orWaiver() Violation {
	v.forAgent = fmt.Sprintf("If the work needs it, ask the user for `guard waive %s`.", text.ShellWords(v.Rule))
	return v
}

// toAgent words the violation for a client's hook.
func (v Violation) toAgent() string {
	if v.rule.Message != "" {
		return v.String()
	}
	return strings.TrimSpace(v.String() + " " + v.forAgent)
}

// Citation names the rule and where it is written.
func (v Violation) Citation() string {
	if v.Source.File == "" {
		return "rule " + v.Rule
	}
	return fmt.Sprintf("rule %s at %s:%d", v.Rule, v.Source.File, v.Source.Line)
}

func (v Violation) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s (%s). %s", v.Problem, v.Citation(), v.Advice))
}

// violations gathers findings without repeats.
type violations struct {
	list []Violation
	seen map[Violation]bool
}

func (vs *violations) add(found ...Violation) {
	for _, v := range found {
		key := Violation{Rule: v.Rule, Path: v.Path, Line: v.Line, Problem: v.Problem}
		if vs.seen == nil {
			vs.seen = map[Violation]bool{}
		}
		if !vs.seen[key] {
			vs.seen[key], vs.list = true, append(vs.list, v)
		}
	}
}
