package supervisor

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// These variables override the config, and flags override them.
const (
	envIdleTimeout = "TRELLIS_CHANNEL_WORKER_IDLE_TIMEOUT"
	envMaxLive     = "TRELLIS_CHANNEL_MAX_LIVE_WORKERS"
)

// A Request is what a user says about a worker. What is empty has a default.
type Request struct {
	Name, By        string
	Agent, Provider string
	Dir             string
	Model, Resume   string
	Task            string
	// Worktree gives the worker a git branch and folder of its own.
	Worktree    bool
	Sandbox     provider.Sandbox
	InboxPolicy channel.InboxPolicy

	Files, Manifests []string
	// Strict refuses to start with less than all of the context.
	Strict bool

	Timeout, WarnBefore time.Duration
	IdleTimeout         *time.Duration
	MaxLive             *int

	// Outdated lists the files that generating the project at root would change.
	Outdated func(root string) ([]string, error) `json:"-"`

	origin *origin
}

// An origin is where a worker was asked for. That is where it runs, unless it has a worktree.
type origin struct {
	dir, root string
	branch    string // of its worktree
}

// A planner turns a request into a plan, a step at a time.
type planner struct {
	Request
	plan     *Plan
	project  *spec.Project
	catalog  *platforms.Catalog
	agent    *spec.Agent // empty without one
	platform *platforms.Platform
	setting  Setting
	task     *task.Task // nil without one
	commands []string   // what the worker is told of our commands
	warn     func(string)
}

// Prepare checks a request and decides everything about the worker. It
// changes nothing. What the user should know goes to warn.
func Prepare(request Request, setting Setting, warn func(string)) (*Plan, error) {
	p := &planner{Request: request, plan: new(Plan), setting: setting, warn: warn}
	for _, step := range []func() error{
		p.loadProject, p.choosePlatform, p.identify, p.setGuard, p.findProgram,
		p.findTask, p.confine, p.checkGuardrails, p.checkRules, p.allowOwnCommands, p.brief,
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	again := p.Request
	again.Name, again.By, again.Provider, again.Dir = p.plan.Name, p.plan.SpawnedBy, p.plan.Provider, p.plan.Dir
	again.Sandbox = p.plan.Sandbox
	if p.task != nil {
		again.Task = p.task.Name
	}
	p.plan.Request = again
	p.plan.Rights = fmt.Sprintf("%x", sha256.Sum256([]byte(text.JSON([]any{p.platform.Worker, p.plan.Limits}))))
	return p.plan, nil
}

func (p *planner) loadProject() error {
	dir, err := channel.RealPath(p.Dir)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return fmt.Errorf("--cwd %s is not a folder", p.Dir)
	}
	p.plan.Dir, p.plan.Root = dir, channel.ProjectOf(dir)
	p.origin = cmp.Or(p.origin, &origin{dir: dir, root: p.plan.Root})
	// The limits come from the caller's checkout, since a worker can edit the copy in its worktree.
	tree, err := fsx.OpenTree(p.origin.root)
	if err != nil {
		return err
	}
	project, problems := spec.Load(tree)
	p.project, p.catalog = project, platforms.Open(tree)
	p.agent = findAgent(project, p.Agent, p.Provider)
	// A mistake in another item cannot widen this worker's limits.
	if err := slices.DeleteFunc(problems, func(d schemas.Diagnostic) bool { return !p.concerns(d.File) }).Err(); err != nil {
		return err
	}
	if p.agent == nil {
		return exit.UnknownName("agent", p.Agent, AgentNames(project))
	}
	return nil
}

func (p *planner) concerns(file string) bool {
	for _, folder := range []string{"/skills/", "/commands/", "/rules/"} {
		if strings.HasPrefix(file, trellisdir.Name+folder) {
			return false
		}
	}
	if p.agent == nil && strings.Contains(file, "/"+p.Agent) {
		return true // it may be why the agent is missing
	}
	return !strings.Contains(file, "/agents/") || p.agent != nil && file == p.agent.Source
}

// findAgent goes by name, then by file name as Trellis does. Of namesakes it
// prefers the one for the provider.
func findAgent(project *spec.Project, name, providerName string) *spec.Agent {
	if name == "" {
		return new(spec.Agent)
	}
	for _, fits := range []func(*spec.Agent) bool{
		func(a *spec.Agent) bool { return a.Name == name && a.Targets(strings.ToLower(providerName)) },
		func(a *spec.Agent) bool { return a.Name == name },
		func(a *spec.Agent) bool {
			return path.Base(a.Source) == name+".md" || strings.HasSuffix(a.Source, "/"+name+"/AGENT.md")
		},
	} {
		if i := slices.IndexFunc(project.Agents, fits); i >= 0 {
			return project.Agents[i]
		}
	}
	return nil
}

// AgentNames lists the agents that a worker can be.
func AgentNames(project *spec.Project) []string {
	var names []string
	for _, agent := range project.Agents {
		names = append(names, agent.Name)
	}
	return slices.Compact(names)
}

// Providers returns the platforms whose clients can be workers.
func Providers(catalog *platforms.Catalog) []*platforms.Platform {
	var providers []*platforms.Platform
	for _, name := range catalog.Names() {
		if platform, err := catalog.Get(name); err == nil && platform.Worker.Protocol != "" {
			providers = append(providers, platform)
		}
	}
	return providers
}

// ProviderNames lists the names of the Providers.
func ProviderNames(catalog *platforms.Catalog) []string {
	var names []string
	for _, platform := range Providers(catalog) {
		names = append(names, platform.Name)
	}
	return names
}

func (p *planner) choosePlatform() (err error) {
	name := strings.ToLower(cmp.Or(p.Provider, p.agent.Provider))
	switch {
	case name == "":
		return exit.Errorf(exit.Usage, "give --provider, or an --agent whose file names one; the providers are: %s",
			strings.Join(ProviderNames(p.catalog), ", "))
	case !slices.Contains(p.catalog.Names(), name):
		return exit.UnknownName("provider", name, ProviderNames(p.catalog))
	}
	if p.platform, err = p.catalog.Get(name); err != nil {
		return err
	}
	worker := p.platform.Worker
	if worker.Protocol == "" || len(worker.Command) == 0 {
		return exit.Errorf(exit.Usage, "%s cannot be a worker; the providers are: %s",
			p.platform.Title, strings.Join(ProviderNames(p.catalog), ", "))
	}
	p.plan.Provider, p.plan.Protocol, p.plan.Command = name, worker.Protocol, slices.Clone(worker.Command)
	p.plan.env = p.environment()
	if p.plan.Model = p.model(); p.plan.Model != "" && worker.ModelFlag != "" {
		p.plan.Command = append(p.plan.Command, worker.ModelFlag, p.plan.Model)
		p.plan.Model = ""
	}
	return nil
}

// model is the flag's as typed, else the one that the agent's generated file has.
func (p *planner) model() string {
	if p.Model != "" {
		return p.Model
	}
	model, origin := p.platform.Model(p.project.Config, &p.agent.Item, p.agent.Model)
	switch {
	case origin != platforms.ModelUnknown:
		return model
	case p.agent.Provider == p.platform.Name: // the agent was written for this client
		return p.agent.Model
	}
	p.warn(fmt.Sprintf("%s does not know the agent's model %q and uses its default; map it under `models` in the config",
		p.platform.Title, p.agent.Model))
	return ""
}

func (p *planner) identify() error {
	plan := p.plan
	plan.Name, plan.Agent = cmp.Or(p.Name, p.agent.Name, plan.Provider), p.Agent
	plan.SpawnedBy = cmp.Or(p.By, os.Getenv(channel.EnvAs), channel.MainAgent)
	plan.Resume, plan.InboxPolicy = strings.TrimSpace(p.Resume), cmp.Or(p.InboxPolicy, channel.ExplicitOnly)
	if plan.Name == plan.SpawnedBy {
		return exit.Errorf(exit.Usage, "a worker named %q would ignore your messages as its own; give another --as", plan.Name)
	}
	if strings.HasPrefix(plan.Resume, "-") {
		return exit.Errorf(exit.Usage, "%q is not a session id", plan.Resume)
	}
	return cmp.Or(channel.CheckName("worker", plan.Name), channel.CheckAuthor(plan.SpawnedBy))
}

// setGuard takes each limit from the flag, else the environment, else the config.
func (p *planner) setGuard() error {
	config := p.project.Config.Channel.WorkerGuard
	if _, bare := strconv.Atoi(config.IdleTimeout); bare == nil && config.IdleTimeout != "0" {
		config.IdleTimeout += "ms"
		p.warn("channel.worker_guard.idle_timeout has no unit, and is read as " + config.IdleTimeout)
	}
	if p.IdleTimeout == nil {
		idle, err := channel.ParseDuration(cmp.Or(os.Getenv(envIdleTimeout), config.IdleTimeout))
		if err != nil {
			return exit.Errorf(exit.Usage, "%s or idle_timeout: %w", envIdleTimeout, err)
		}
		p.IdleTimeout = &idle
	}
	if p.MaxLive == nil {
		budget, err := strconv.Atoi(cmp.Or(os.Getenv(envMaxLive), strconv.Itoa(config.MaxLiveWorkers)))
		if err != nil {
			return exit.Errorf(exit.Usage, "%s must be a whole number", envMaxLive)
		}
		p.MaxLive = &budget
	}
	if *p.MaxLive < 0 {
		return exit.Errorf(exit.Usage, "the number of live workers cannot be negative")
	}
	plan := p.plan
	plan.MaxLive, plan.IdleTimeoutMS = *p.MaxLive, p.IdleTimeout.Milliseconds()
	plan.TimeoutMS, plan.WarnBeforeMS = p.Timeout.Milliseconds(), p.WarnBefore.Milliseconds()
	return nil
}

func (p *planner) findProgram() error {
	program, err := exec.LookPath(p.plan.Command[0])
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s is not installed: there is no %s on the PATH", p.platform.Title, p.plan.Command[0])
	}
	if err == nil {
		p.plan.Command[0], err = filepath.Abs(program)
	}
	return err
}
