// Package overview reports where a project stands: its developer, git, tasks,
// journal and packages, as text for a model or as JSON in Trellis's shapes.
package overview

import (
	"cmp"
	"encoding/json"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/journal"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
)

// A Project is what the reports are drawn from.
type Project struct {
	Store     *task.Store
	Config    runtimeconfig.Tasks
	Developer string
	Current   task.Current
}

// A Report marshals to its JSON form, and prints as its text.
type Report interface{ Text() string }

// Git is the state of a repository.
type Git struct {
	IsRepo      bool     `json:"isRepo"`
	Branch      string   `json:"branch"`
	IsClean     bool     `json:"isClean"`
	Uncommitted int      `json:"uncommittedChanges"`
	Commits     []Commit `json:"recentCommits"`

	changes []string
}

// A Commit is one line of the log.
type Commit struct {
	Hash    string `json:"hash"`
	Message string `json:"message"`
}

func readGit(dir string) Git {
	g := Git{Commits: []Commit{}}
	var log string
	var others sync.WaitGroup
	others.Go(func() { g.Branch = git.Branch(dir) })
	// A repository with no commit has no log.
	others.Go(func() { log, _ = git.Run(dir, "log", "-5", "--no-show-signature", "--format=%h %s") })
	status, err := git.Run(dir, "--no-optional-locks", "status", "--porcelain")
	others.Wait()
	g.changes = strings.FieldsFunc(status, func(r rune) bool { return r == '\n' })
	g.IsRepo, g.IsClean, g.Uncommitted = err == nil, err == nil && status == "", len(g.changes)
	for line := range strings.Lines(log) {
		hash, message, _ := strings.Cut(strings.TrimSpace(line), " ")
		g.Commits = append(g.Commits, Commit{hash, message})
	}
	return g
}

// packageGit reads the packages that are repositories of their own.
func (p Project) packageGit() map[string]Git {
	repositories := map[string]Git{}
	for name, pkg := range p.Config.Packages {
		if dir, err := p.Store.Confine(pkg.Path); pkg.Git && err == nil {
			repositories[name] = readGit(dir)
		}
	}
	return repositories
}

// Summary is the report for the start of work.
type Summary struct {
	Developer  string         `json:"developer"`
	Git        Git            `json:"git"`
	PackageGit map[string]Git `json:"packageGit,omitempty"`
	Tasks      struct {
		Active    []activeTask `json:"active"`
		Directory string       `json:"directory"`
	} `json:"tasks"`
	Journal struct {
		File      string `json:"file"`
		Lines     int    `json:"lines"`
		NearLimit bool   `json:"nearLimit"`
	} `json:"journal"`

	project Project
	tasks   []*task.Task
}

type activeTask struct {
	Dir      string   `json:"dir"`
	Name     string   `json:"name"`
	Status   string   `json:"status"`
	Children []string `json:"children"`
	Parent   *string  `json:"parent"`
	Error    string   `json:"error,omitempty"`
}

// Summary reports on the whole project.
func (p Project) Summary() Report {
	s := Summary{
		Developer: p.Developer, Git: readGit(p.Store.Root), PackageGit: p.packageGit(), project: p, tasks: p.Store.List(),
	}
	s.Tasks.Directory, s.Tasks.Active = task.Dir, []activeTask{}
	for _, t := range s.tasks {
		active := activeTask{t.Name, t.ID, t.Status, t.ChildNames(), task.OrNull(t.Parent), t.Problem()}
		s.Tasks.Active = append(s.Tasks.Active, active)
	}
	status := journal.Open(p.Store.Root, p.Developer).Status()
	s.Journal.File, s.Journal.Lines = status.File, status.Lines
	s.Journal.NearLimit = status.Lines > p.Config.MaxJournalLines-p.Config.MaxJournalLines/10
	return s
}

// Record is the report for writing the journal at the end of work.
type Record struct {
	Developer  string         `json:"developer"`
	Git        Git            `json:"git"`
	PackageGit map[string]Git `json:"packageGit,omitempty"`
	MyTasks    []myTask       `json:"myTasks"`
	Current    *currentTask   `json:"currentTask"`

	project Project
	tasks   []*task.Task
}

type myTask struct {
	Dir      string   `json:"dir"`
	Title    string   `json:"title"`
	Status   string   `json:"status"`
	Priority string   `json:"priority"`
	Children []string `json:"children"`
	// ChildrenDone leaves archived children out, as Trellis's does.
	ChildrenDone int             `json:"childrenDone"`
	Parent       *string         `json:"parent"`
	Meta         json.RawMessage `json:"meta"`
}

type currentTask struct {
	Path       string `json:"path"`
	Name       string `json:"name"`
	Status     string `json:"status"`
	Source     string `json:"source"`
	ContextKey string `json:"contextKey"`
}

// Record reports on the developer's own work.
func (p Project) Record() Report {
	r := Record{
		Developer: p.Developer, Git: readGit(p.Store.Root), PackageGit: p.packageGit(), MyTasks: []myTask{},
		project: p, tasks: p.Store.List(),
	}
	for _, row := range p.Store.Rows(r.tasks, p.isMine) {
		meta := row.Meta
		if len(meta) == 0 || meta[0] != '{' {
			meta = json.RawMessage("{}")
		}
		mine := myTask{
			row.Name, row.Title, row.Status, row.Priority, row.ChildNames(), row.Completed, task.OrNull(row.Parent), meta,
		}
		r.MyTasks = append(r.MyTasks, mine)
	}
	if t := p.Current.Task; t != nil {
		r.Current = &currentTask{p.Current.Path, t.ID, t.Status, p.Current.SourceKind(), string(p.Current.Key)}
	}
	return r
}

func (p Project) isMine(row task.Row) bool { return row.AssignedTo(p.Developer) }

// Layers is the packages report of a project that has no packages.
type Layers struct {
	Mode   string   `json:"mode"`
	Layers []string `json:"specLayers"`

	indexes []string
}

// Monorepo is the packages report of a project that has some.
type Monorepo struct {
	Mode     string        `json:"mode"`
	Packages []packageInfo `json:"packages"`
	Default  *string       `json:"defaultPackage"`
	Scope    any           `json:"specScope"`
	Active   *string       `json:"activeTaskPackage"`

	indexes []string
}

type packageInfo struct {
	Name        string   `json:"name"`
	Path        string   `json:"path"`
	Type        string   `json:"type"`
	Default     bool     `json:"default"`
	Layers      []string `json:"specLayers"`
	IsSubmodule bool     `json:"isSubmodule"`
	IsGitRepo   bool     `json:"isGitRepo"`
}

// Packages reports on the packages and their specs.
func (p Project) Packages() Report {
	indexes := p.Store.SpecIndexes(p.Config, p.Current.Task)
	layers := func(pkg string) []string { return append([]string{}, p.Store.SpecLayers(pkg)...) }
	if len(p.Config.Packages) == 0 {
		return Layers{"single-repo", layers(""), indexes}
	}
	m := Monorepo{Mode: "monorepo", Default: task.OrNull(p.Config.DefaultPackage), indexes: indexes}
	for _, name := range p.Config.PackageNames() {
		pkg := p.Config.Packages[name]
		m.Packages = append(m.Packages, packageInfo{name, cmp.Or(pkg.Path, name), cmp.Or(pkg.Type, "local"),
			name == p.Config.DefaultPackage, layers(name), pkg.IsSubmodule(), pkg.Git})
	}
	if scope := p.Config.Session.SpecScope; len(scope) == 1 && scope[0] == runtimeconfig.ActiveTaskScope {
		m.Scope = scope[0]
	} else if len(scope) > 0 {
		m.Scope = scope
	}
	if p.Current.Task != nil {
		m.Active = task.OrNull(p.Current.Task.Package)
	}
	return m
}
