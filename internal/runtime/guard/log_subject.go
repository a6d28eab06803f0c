package guard

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/secret"
)

// Any argument may be a password, and no list of programs and options could name them all. So
// the log keeps only the words that are known to be something else.

// leftOut stands for the words that the log does not keep.
const leftOut = "…"

// withSubcommands are common programs whose first argument says what they are to do.
const withSubcommands = `alembic apt apt-get aws az brew bun bundle cargo composer conda deno docker dotnet gcloud gh git go
	gradle gradlew helm just kubectl make mix mvn npm npx pip pip3 pnpm poetry pulumi rails rake ruff systemctl terraform uv yarn`

// describe words a tool call for the log.
func (p *Project) describe(tool *hook.ToolCall) string {
	if len(tool.Changes) > 0 {
		words := []string{tool.Name}
		for _, change := range tool.Changes {
			words = append(words, p.show(change.Path))
		}
		return strings.Join(slices.Compact(words), " ")
	}
	if tool.Command == "" {
		return tool.Name
	}
	return p.outlineLine(tool.Commands())
}

func (p *Project) outlineLine(commands []shell.Command, syntaxErr error) string {
	if syntaxErr != nil {
		return "a command line that cannot be read"
	}
	var parts []string
	for _, command := range commands[:min(len(commands), maxSubject)] {
		parts = append(parts, p.outline(command))
	}
	return strings.Join(slices.Compact(parts), "; ")
}

// outline returns a command's program, subcommand, options' names and files.
func (p *Project) outline(command shell.Command) string {
	var words []string
	name := command.Name()
	// These take names of branches and tasks, and no password as a word by itself.
	takesNames := name == "git" && !slices.Contains(command.Args(), "config") || isOwnName(name)
	for i, word := range shell.Texts(command.Words[:min(len(command.Words), maxSubject)]) {
		option, _, hasValue := strings.Cut(word, "=")
		isValue := i > 0 && shell.IsOption(command.Words[i-1].Text)
		switch {
		case i == 0 && !command.Words[0].Unknown:
		case strings.HasPrefix(word, "--") && isPlainWord(option):
			if word = option; hasValue {
				word += "=" + leftOut
			}
		case shell.IsOption(word) && len(word) > len("-rf") && (!takesNames || !isPlainWord(word)):
			word = string([]rune(word)[:2]) + leftOut // the rest may be its value
		case shell.IsOption(word):
		case isPlainWord(word) && (takesNames && !isValue || i == 1 && shell.Among(name, withSubcommands)):
		case word != "" && fsx.Exists(shell.Join(command.Dir, word)):
		default:
			word = leftOut
		}
		words = append(words, word)
	}
	words = slices.Compact(words)
	for _, access := range command.Changes() {
		shown := slices.ContainsFunc(words, func(word string) bool { return shell.Join(command.Dir, word) == access.Path })
		if file, inside := below(access.Path, p.Root); inside && !shown && !access.Unknown && len(words) < maxSubject {
			words = append(words, "("+string(access.Op)+" "+file+")")
		}
	}
	return secret.Redact(strings.Join(words, " "))
}

// isPlainWord reports whether a word looks like a subcommand, an option or a short name.
func isPlainWord(word string) bool {
	return word != "" && len(word) <= 40 && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789-_/.") == "" &&
		!looksRandom(word, 8)
}
