package trust

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// StricterAdvice tells a user with such a setting how to work in a project that has a sandbox.
const StricterAdvice = "remove that setting, and give it, with the mode, on the client's command line instead"

// StricterSetting names the user's own setting that is stricter than the project's sandbox, or returns "".
func StricterSetting(p *platforms.Platform, root string) (string, error) {
	trust, err := p.Trust()
	return recordsAt(p, trust, root).firstHeld(trust.Stricter), err
}

// KeepStricter holds an agent to reading where the user's own sandbox is stricter than ours.
// A project's settings outrank those, so the sandbox that we write would loosen them.
func KeepStricter() hook.Handler {
	return hook.Handler{
		Name: "the user's own sandbox", Enforcing: true, Events: []hook.Name{hook.PreToolUse}, Handle: keepStricter,
	}
}

func keepStricter(e *hook.Event) (hook.Reply, error) {
	if !e.Policy.Platforms[e.Platform.Name].Sandbox || e.Tool.IsMCP() { // no sandbox holds a server
		return hook.Reply{}, nil
	}
	commands, syntaxErr := e.Tool.Commands()
	mayWrite := func(c shell.Command) bool { return !c.ReadOnly() }
	if syntaxErr == nil && len(e.Tool.Changes) == 0 && !slices.ContainsFunc(commands, mayWrite) {
		return hook.Reply{}, nil
	}
	setting, err := StricterSetting(e.Platform, e.Root)
	if setting == "" {
		return hook.Reply{}, err
	}
	return hook.Reply{Deny: "Only plain reads may run: the user chose a stricter sandbox with " + setting +
		", and the project's sandbox must not loosen it. To allow changes, the user can " + StricterAdvice + "."}, nil
}
