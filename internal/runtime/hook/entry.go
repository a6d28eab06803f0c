package hook

import (
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
)

// An Entry is what a client's hook entry asks of the adapter.
type Entry struct {
	Platform string
	Event    Name
	// Commands are users' hooks. Without any, the entry runs our handlers.
	Commands []string
	// Combined runs our handlers and then every command, for one answer.
	Combined bool
}

// CombinedFlag is the option that sets Entry.Combined.
const CombinedFlag = "combined"

// Head is the words between the program and the commands.
func (e Entry) Head() string {
	head := Marker(e.Platform) + string(e.Event)
	if e.Combined {
		head += " --" + CombinedFlag
	}
	if len(e.Commands) > 0 {
		head += " --"
	}
	return head
}

// Marker is the text that each of our entries for a platform contains.
func Marker(platform string) string { return "runtime hook " + platform + " " }

// ParseEntry reads the command line of a generated entry. It reports false for
// any other line.
func ParseEntry(line string) (Entry, bool) {
	commands, _ := shell.Parse(line, "") // a line that does not parse is not ours
	for _, command := range commands {
		args := command.Args()
		i := slices.Index(args, "runtime")
		if i < 0 || len(args) < i+4 || args[i+1] != "hook" {
			continue
		}
		entry := Entry{Platform: args[i+2], Event: Name(args[i+3])}
		options := args[i+4:]
		if dash := slices.Index(options, "--"); dash >= 0 {
			options, entry.Commands = options[:dash], options[dash+1:]
		}
		entry.Combined = slices.Contains(options, "--"+CombinedFlag)
		return entry, true
	}
	return Entry{}, false
}
