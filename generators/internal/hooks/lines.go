package hooks

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// installAdvice is echoed by a shell, in quotes or not, so it has only words,
// commas and full stops.
const installAdvice = "trellis-gen is missing or failed, and this project needs it to check tool calls. " +
	"Ask the user to install trellis-gen on the PATH, then to run trellis-gen doctor."

// missingWarning is what an entry says in place of blocking. It is echoed as installAdvice is.
const missingWarning = "trellis-gen is missing or failed, so only this client enforces " +
	"the permission rules and tool limits of this project."

// inOwnWords changes one of those messages for a person's entry.
func inOwnWords(message string, personal bool) string {
	if !personal {
		return message
	}
	message = strings.ReplaceAll(message, "this project", "your personal set-up")
	return strings.ReplaceAll(message, "trellis-gen doctor", "trellis-gen doctor -g")
}

// commandLine is the entry's line for the shells that the platform lists.
func (r *renderer) commandLine(p *platforms.Platform, entry hookEntry) string {
	if entry.native {
		return entry.Commands[0]
	}
	layout := &p.Hooks.Entries
	call := entry.Hook
	if !quotesInLine(layout, entry.Commands) {
		call = call.ByName()
	}
	commands := text.ShellWords(call.Commands...)
	if layout.Expands {
		commands = strings.ReplaceAll(commands, "$", "$''")
	}
	suffix := lineEnd(&p.Hooks, entry)
	line := strings.TrimSpace(r.program(layout)+" "+call.Head()+" "+commands) + fillIn(&p.Hooks, entry, suffix)
	if layout.Missing.Group && suffix != "" {
		return "(" + line + ")"
	}
	return line
}

// quotesInLine reports whether the line can hold the commands themselves, and so
// show them to the client's review.
func quotesInLine(layout *platforms.HookEntries, commands []string) bool {
	return !slices.ContainsFunc(commands, func(command string) bool {
		// The empty quotes that hide a variable from the client are no use in other shells.
		expanded := layout.Expands && strings.Contains(command, "$") && !layout.OnlyPOSIX()
		return expanded || !callback.SurvivesQuoting(command, layout.Shells...)
	})
}

// quotesInWindowsLine is quotesInLine for the line that only PowerShell reads,
// where a single quote can be doubled.
func quotesInWindowsLine(commands []string) bool {
	return !slices.ContainsFunc(commands, func(command string) bool {
		return !callback.SurvivesQuoting(strings.ReplaceAll(command, "'", "x"), platforms.PowerShell5)
	})
}

// namesCommands reports whether one of the entry's lines gives its commands by name.
func namesCommands(layout *platforms.HookEntries, entry hookEntry) bool {
	return !quotesInLine(layout, entry.Commands) || layout.WindowsKey != "" && !quotesInWindowsLine(entry.Commands)
}

// program returns what starts this program. Clients run hooks in whatever folder
// the conversation is in, so a relative path needs a climb to the project's root.
func (r *renderer) program(layout *platforms.HookEntries) string {
	program := r.Project.Config.Runtime.Command
	if !callback.IsRelative(program) {
		if slices.Contains(layout.Shells, platforms.PowerShell5) || slices.Contains(layout.Shells, platforms.PowerShell7) {
			return withBareStart(program)
		}
		return program
	}
	if layout.OnlyPOSIX() {
		return "until test -f " + trellisdir.Policy + " || test . -ef ..; do cd .. || break; done; " + program
	}
	// Other shells cannot parse the loop, and the call would go through. The script has
	// no || for cmd to act on, and no double quotes for PowerShell 5 to drop.
	script := "until test -f " + trellisdir.Policy + " -o . -ef ..; do if ! cd ..; then break; fi; done; " +
		"set -f; IFS=; exec " + program + " $@"
	return text.ShellWords("sh", "-c", script, "sh")
}

// notACommand holds the characters that make PowerShell take a line's first word for a value.
const notACommand = `"'$`

// withBareStart moves an opening quote one character on, as in /"my tools/tg". Every shell
// reads that as the same path, and PowerShell then runs it.
func withBareStart(program string) string {
	if len(program) < 2 || !strings.ContainsAny(program[:1], `"'`) {
		return program
	}
	if first := rune(program[1]); first != '/' && (first > unicode.MaxASCII || !unicode.IsLetter(first)) {
		return program
	}
	return program[1:2] + program[:1] + program[2:]
}

// reportProgram reports a runtime.command that the PowerShell of every Windows machine cannot
// start from the line that it shares with sh.
func (r *renderer) reportProgram(p *platforms.Platform, entries []hookEntry) {
	layout, program := &p.Hooks.Entries, r.Project.Config.Runtime.Command
	fails := strings.ContainsAny(r.program(layout)[:1], notACommand) ||
		callback.IsRelative(program) && !callback.SurvivesQuoting(program, layout.Shells...)
	callsProgram := slices.ContainsFunc(entries, func(entry hookEntry) bool { return !entry.native })
	if fails && callsProgram && slices.Contains(layout.Shells, platforms.PowerShell5) {
		const detail = "PowerShell cannot start it, so on Windows no hook checks a call or runs your commands"
		r.Report(loss.Loss{
			Class: loss.Lost, Kind: "hook", Name: "runtime.command", Source: trellisdir.Config, Platform: p.Name,
			Detail: detail, Cause: detail, Fix: "name a program on the PATH, or a path without variables and quotes",
		})
	}
}

// lineEnd returns what follows the command.
func lineEnd(dialect *platforms.Hooks, entry hookEntry) string {
	missing := &dialect.Entries.Missing
	suffix := missing.Pass
	if entry.on == spec.PreToolUse {
		suffix = cmp.Or(missing.PassCall, suffix)
	}
	if deny := dialect.Reply(platforms.Deny, entry.on); deny != nil && deny.Exit != 0 && len(entry.Commands) > 0 {
		suffix = cmp.Or(missing.PassExit, suffix)
	}
	switch entry.missing {
	case block:
		return missing.Block
	case quiet:
		return cmp.Or(missing.Quiet, suffix)
	case warn:
		return cmp.Or(missing.Warn, suffix)
	case blockSubagents:
		return cmp.Or(missing.BlockSubagents, suffix)
	}
	return suffix
}

func fillIn(dialect *platforms.Hooks, entry hookEntry, suffix string) string {
	if !strings.Contains(suffix, "$") {
		return suffix
	}
	advice := inOwnWords(installAdvice, entry.User)
	return strings.NewReplacer("$advice", advice, "$warning", inOwnWords(missingWarning, entry.User),
		"$refusal", text.ShellWords(callback.Refusal(dialect, advice))).Replace(suffix)
}

// windowsLine is the entry's line for PowerShell alone.
func (r *renderer) windowsLine(p *platforms.Platform, entry hookEntry) string {
	call := entry.Hook
	if !quotesInWindowsLine(entry.Commands) {
		call = call.ByName()
	}
	line := r.Project.Config.Runtime.Command + " " + call.Head()
	if strings.ContainsAny(line[:1], notACommand) {
		line = "& " + line
	}
	for _, command := range call.Commands {
		line += " " + strings.ReplaceAll(text.ShellWords(command), `'\''`, "''")
	}
	switch missing := &p.Hooks.Entries.Missing; {
	case entry.missing == block:
		line += fillIn(&p.Hooks, entry, missing.WindowsBlock)
	case entry.missing == blockSubagents && missing.WindowsBlockSubagents != "":
		line += fillIn(&p.Hooks, entry, missing.WindowsBlockSubagents)
	case missing.Pass != "", entry.missing == quiet:
		line += "; exit 0"
	}
	return line
}
