// Package callback writes and reads the command lines by which generated files
// call this program: hook entries, and MCP servers that we launch.
package callback

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Hook is one `runtime hook` command line in a client's settings.
type Hook struct {
	Platform string
	Event    spec.Event
	// Commands are users' hooks. Without any, the entry runs our handlers.
	Commands []string
	// Names stand for the commands in a line whose shell cannot quote them. See NameOf.
	Names []string
	// Combined runs our handlers and then every command, for one answer.
	Combined bool
	// User marks an entry in a client's home folder, which answers to the person's policy.
	User bool
	// Below marks an entry that only sends the root's instructions, after a start in a sub-folder that hides them.
	Below bool
}

// The options of an entry.
const (
	CombinedFlag = "combined" // sets Hook.Combined
	UserFlag     = "user"     // sets Hook.User
	BelowFlag    = "below"    // sets Hook.Below
	RunFlag      = "run"      // gives one of Hook.Names
	NoteFlag     = "note"     // is ignored
)

// Head is the words between the program and the commands.
func (e Hook) Head() string {
	head := Marker(e.Platform) + string(e.Event)
	if e.User {
		head += " --" + UserFlag
	}
	if e.Below {
		head += " --" + BelowFlag
	}
	if e.Combined {
		head += " --" + CombinedFlag
	}
	if len(e.Commands) > 0 {
		return head + " --"
	}
	for _, name := range e.Names {
		head += " --" + RunFlag + " " + name
	}
	return head
}

// ByName returns the entry with a name in place of each command.
func (e Hook) ByName() Hook {
	named := Hook{Platform: e.Platform, Event: e.Event, Combined: e.Combined, User: e.User}
	for _, command := range e.Commands {
		named.Names = append(named.Names, NameOf(command))
	}
	return named
}

// Marker is the text that each of our entries for a platform contains.
func Marker(platform string) string { return "runtime hook " + platform + " " }

// ParseHook reads the command line of a generated entry. It reports false for
// any other line.
func ParseHook(line string) (Hook, bool) {
	commands, _ := shell.Parse(line, "") // a line that does not parse is not ours
	for _, command := range commands {
		args := command.Args()
		i := slices.Index(args, "runtime")
		if i < 0 || len(args) < i+4 || args[i+1] != "hook" {
			continue
		}
		entry := Hook{Platform: args[i+2], Event: spec.Event(args[i+3])}
		options := args[i+4:]
		if dash := slices.Index(options, "--"); dash >= 0 {
			options, entry.Commands = options[:dash], options[dash+1:]
		}
		entry.Combined = slices.Contains(options, "--"+CombinedFlag)
		entry.User = slices.Contains(options, "--"+UserFlag)
		entry.Below = slices.Contains(options, "--"+BelowFlag)
		for i := 1; i < len(options); i++ {
			if options[i-1] == "--"+RunFlag {
				entry.Names = append(entry.Names, options[i])
			}
		}
		return entry, true
	}
	return Hook{}, false
}

// Refusal returns what an entry prints to deny a tool call when the program is
// missing. It is empty for a client that takes a refusal from the exit code.
func Refusal(dialect *platforms.Hooks, reason string) string {
	shape := dialect.Reply(platforms.Deny, spec.PreToolUse)
	if shape == nil || shape.Exit != 0 {
		return ""
	}
	return strings.TrimSpace(Answer(shape, spec.PreToolUse, reason, nil))
}

// Answer fills in a client's reply with the text, and with a rewritten tool input.
func Answer(shape *platforms.HookReply, event spec.Event, message string, input map[string]any) string {
	return strings.NewReplacer(
		"$text", text.JSON(message), "$plain", message, "$event", text.JSON(event), "$input", text.JSON(input),
	).Replace(shape.Stdout)
}
