package trust

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// ReadOnlyAdvice tells a user with such a setting how to work in a project that has a sandbox.
const ReadOnlyAdvice = "remove that setting, and choose the read-only mode on the client's command line instead"

// ReadOnlySetting names the user's own setting for a read-only mode, or returns "".
func ReadOnlySetting(p *platforms.Platform, root string) (string, error) {
	trust, err := p.Trust()
	return recordsAt(p, trust, root).firstHeld(trust.ReadOnly), err
}

// KeepReadOnly holds an agent to reading where the user's own settings ask for that.
// A project's settings outrank those, so the sandbox that we write would loosen them.
func KeepReadOnly() hook.Handler {
	return hook.Handler{
		Name: "the user's read-only mode", Enforcing: true, Events: []hook.Name{hook.PreToolUse}, Handle: keepReadOnly,
	}
}

func keepReadOnly(e *hook.Event) (hook.Reply, error) {
	if !e.Policy.Platforms[e.Platform.Name].Sandbox || e.Tool.IsMCP() { // no sandbox holds a server
		return hook.Reply{}, nil
	}
	commands, syntaxErr := e.Tool.Commands()
	mayWrite := func(c shell.Command) bool { return !c.ReadOnly() }
	if syntaxErr == nil && len(e.Tool.Changes) == 0 && !slices.ContainsFunc(commands, mayWrite) {
		return hook.Reply{}, nil
	}
	setting, err := ReadOnlySetting(e.Platform, e.Root)
	if setting == "" {
		return hook.Reply{}, err
	}
	return hook.Reply{Deny: "Only plain reads may run: the user chose a read-only mode with " + setting +
		", and the project's sandbox must not loosen it. To approve changes one by one, the user can " + ReadOnlyAdvice + "."}, nil
}
