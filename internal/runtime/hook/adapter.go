package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Call is one run of a hook entry.
type Call struct {
	Platform string
	Event    Name
	Stdin    io.Reader
	Dir      string // the process's working folder, absolute
	Handlers []Handler
	// Commands are users' hooks, as shell command lines. They run after Handlers.
	Commands []string
	// Names stand for further commands, which the project's policy holds.
	Names []string
	// User says that the entry is a person's, in the client's home folder.
	User bool
	// Trusts tells such an entry whether the client trusts the project at root.
	Trusts func(p *platforms.Platform, root string) bool
}

// ErrUnknownPlatform is the error for a call that names no platform.
var ErrUnknownPlatform = errors.New("unknown platform")

// Run answers a call. It fails only if the platform cannot be read. Any later
// fault becomes an answer that the client understands.
func Run(call Call) (Output, error) {
	a := adapter{Call: call}
	if err := a.openPlatform(); err != nil {
		return Output{}, err
	}
	a.payload, a.payloadErr = readPayload(call.Stdin, maxSilence)
	out := a.run()
	out.Stderr += a.log.String()
	return out, nil
}

type adapter struct {
	Call
	personal   fs.FS // the person's platforms and policy, for their entry
	catalog    *platforms.Catalog
	platform   *platforms.Platform // the client that really sent the payload
	homeRoot   string              // the project whose entry this is, if any
	payload    object
	payloadErr error
	log        strings.Builder
}

func (a *adapter) logf(format string, args ...any) {
	fmt.Fprintf(&a.log, "trellis-gen: "+format+"\n", args...)
}

// openPlatform loads the platform. A client may run a hook in whatever folder the
// agent last moved to, so the project that its variable names comes first.
func (a *adapter) openPlatform() (err error) {
	if a.User {
		if a.personal, err = personalFiles(); err != nil {
			return err
		}
		return a.openIn(a.personal)
	}
	if err := a.openFrom(rootOf(a.Dir)); err != nil {
		return err
	}
	if root := rootOf(os.Getenv(a.platform.Hooks.ProjectVariable)); root != "" && root != a.homeRoot {
		return a.openFrom(root)
	}
	return nil
}

func (a *adapter) openFrom(root string) error {
	if a.homeRoot = root; root == "" {
		return a.openIn(nil)
	}
	return a.openIn(os.DirFS(root))
}

func (a *adapter) openIn(files fs.FS) (err error) {
	a.catalog = platforms.Open(files)
	if a.platform, err = a.catalog.Get(a.Platform); err == nil {
		return nil
	}
	if !slices.Contains(a.catalog.Names(), a.Platform) {
		return ErrUnknownPlatform
	}
	// A project's broken platform.toml must not turn enforcement off, so use the built-in one.
	a.logf("%v", err)
	a.catalog = platforms.Open(nil)
	if a.platform, _ = a.catalog.Get(a.Platform); a.platform == nil {
		return err
	}
	return nil
}

// rootOf returns the project that dir lies in, or "".
func rootOf(dir string) string {
	if dir == "" {
		return ""
	}
	root, _ := spec.FindRoot(dir)
	return root
}

func (a *adapter) run() Output {
	if name := borrower(&a.platform.Hooks, a.payload); name != "" {
		if host, err := a.catalog.Get(name); err == nil {
			a.platform = host
		}
	}
	dir := conversationDir(&a.platform.Hooks, a.payload, a.Dir)
	// The conversation's project is not the entry's in a worktree or a nested project.
	var nearRoot string
	if a.User {
		nearRoot, a.homeRoot = workRoot(dir), workRoot(os.Getenv(a.platform.Hooks.ProjectVariable))
	} else {
		nearRoot = cmp.Or(rootOf(dir), a.homeRoot)
	}
	a.homeRoot = cmp.Or(a.homeRoot, nearRoot)
	home, applies := a.event(a.homeRoot, dir)
	if a.hostHasOwnEntries(home) {
		return home.answer(Reply{})
	}
	if !applies {
		if home.Name == SessionStart && home.InSubagent && a.homeRoot != "" {
			a.handle(home, a.handlersWhere(func(h Handler) bool { return h.SubagentsToo }))
		}
		return home.answer(Reply{})
	}
	var reply Reply
	if len(a.Handlers) > 0 && a.homeRoot != "" {
		reply = a.handleIn(home, nearRoot)
	}
	if len(a.Handlers) > 0 && a.User && reply.Deny == "" {
		reply.add(a.forProject(dir))
	}
	reply.add(a.resolveNames(home))
	if len(a.Commands) == 1 && len(a.Handlers) == 0 && reply.Deny == "" && a.platform.Hooks.Verbatim && a.payloadErr == nil {
		return a.relay(home, a.Commands[0])
	}
	for _, command := range a.Commands {
		if reply.Deny == "" {
			reply.add(a.runUserHook(home, command))
		}
	}
	return home.answer(reply)
}

// handleIn runs the handlers for the project that the conversation is in. A
// tool call also answers to the project that the conversation started in.
func (a *adapter) handleIn(home *Event, nearRoot string) Reply {
	if nearRoot == home.Root {
		return a.handle(home, a.Handlers)
	}
	near, _ := a.event(nearRoot, home.Dir)
	reply := a.handle(near, a.Handlers)
	if home.Name == PreToolUse {
		reply.add(a.handle(home, a.handlersWhere(func(h Handler) bool { return h.Enforcing })))
	}
	return reply
}

func (a *adapter) handlersWhere(wanted func(Handler) bool) []Handler {
	return slices.DeleteFunc(slices.Clone(a.Handlers), func(h Handler) bool { return !wanted(h) })
}

func (a *adapter) event(root, dir string) (e *Event, applies bool) {
	e = &Event{Name: a.Event, Platform: a.platform, Root: cmp.Or(root, a.Dir), Dir: dir, entryPlatform: a.Platform}
	e.Home, e.Personal = a.homeRoot, a.User
	match.FollowDisk(e.Root)
	if a.User {
		e.Policy, e.policyErr = readPolicy(a.personal)
	} else {
		e.Policy, e.policyErr = readPolicy(os.DirFS(e.Root))
	}
	applies = e.decode(a.payload)
	if e.Name == SubagentStart {
		agent, err := e.Policy.AgentOn(e.policyName(), e.Agent)
		e.Manifest, e.policyErr = agent.Context, cmp.Or(e.policyErr, err)
	}
	return e, applies
}

// readPolicy returns a policy even with an error.
func readPolicy(files fs.FS) (*policy.Policy, error) {
	compiled, err := policy.Read(files)
	if err == nil {
		return compiled, nil
	}
	const rules = trellisdir.Name + "/permissions"
	if errors.Is(err, fs.ErrNotExist) && !fsx.ExistsIn(files, rules+".yaml") && !fsx.ExistsIn(files, rules+".yml") {
		err = nil // the source has no rules, so a missing policy hides none
	}
	config, _ := spec.ReadConfig(files) // the defaults will do
	return &policy.Policy{Workflow: config.Builtin}, err
}

// hostHasOwnEntries reports whether the caller is another client than the one this
// entry is for, and has entries of its own. It would otherwise run each hook twice.
func (a *adapter) hostHasOwnEntries(e *Event) bool {
	if a.User {
		_, enabled := e.Policy.Platforms[a.platform.Name]
		return a.platform.Name != a.Platform && enabled
	}
	return a.platform.Name != a.Platform && len(entriesOnDisk(e.Root, a.platform)) > 0
}
