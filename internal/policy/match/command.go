package match

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
)

// A Command is a pattern for one simple command. A rule that grants uses
// MatchesAsWritten, and a rule that restricts uses MatchesAnySpelling.
type Command struct {
	// Text has spaces between words, and * for any run of characters.
	Text string
	// Prefix is true if more words may follow Text.
	Prefix bool
}

// MatchesText compares the pattern with text character by character, quotes
// included, as a client's own rules do.
func (p Command) MatchesText(text string) bool {
	return Wildcard(p.Text, text) || p.Prefix && Wildcard(p.Text+" *", text)
}

// MatchesAsWritten reports whether a command has the pattern's words in the
// pattern's order. Only quotes are ignored.
func (p Command) MatchesAsWritten(command string) bool {
	p.Text = withoutQuotes(p.Text)
	return p.MatchesText(withoutQuotes(command))
}

func withoutQuotes(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, `"`, ""), "'", "")
}

// MatchesAnySpelling reports whether a command does what the pattern describes:
// it runs the same program, with the pattern's operands first and in order, and
// the pattern's options anywhere. So "rm -rf" matches `/bin/rm build -f -r`.
func (p Command) MatchesAnySpelling(command Spellings) bool {
	return slices.ContainsFunc(command.texts, p.MatchesAsWritten) ||
		slices.ContainsFunc(command.words, p.matchesWords) || slices.ContainsFunc(command.synonyms, p.matchesWords)
}

func (p Command) matchesWords(words []shell.Word) bool {
	programPattern, rest, _ := strings.Cut(p.Text, " ")
	if !Program(programPattern, words[0].Text) {
		return false
	}
	program, args := shell.ProgramName(words[0].Text), shell.Texts(words[1:])
	options, operands := splitOptions(Words(rest))
	if !hasOptions(program, args, options) {
		return false
	}
	if p.Prefix || strings.HasSuffix(p.Text, "*") {
		return startsWithOperands(args, operands)
	}
	// Nothing may follow the pattern, so the command can have more only where a * stands.
	givenOptions, givenOperands := splitOptions(args)
	return Wildcard(strings.Join(operands, " "), strings.Join(givenOperands, " ")) &&
		(strings.Contains(rest, "*") || hasOptions(program, Words(rest), givenOptions))
}

// Program reports whether a rule's word names a program, whatever the program's
// folder and version: "python" names /usr/bin/python3.12.
func Program(pattern, program string) bool {
	// Without its folder, "scripts/*" would name every program.
	if strings.Contains(pattern, "/") && strings.Contains(pattern, "*") {
		return matchesOperand(pattern, program)
	}
	pattern, program = shell.ProgramName(pattern), shell.ProgramName(program)
	if minor, ok := strings.CutPrefix(program, pattern+"."); ok && shell.WithoutVersion(minor) == "" {
		return true
	}
	return Wildcard(pattern, program) || pattern == shell.WithoutVersion(program)
}

// Words splits a pattern at the spaces outside quotes, and removes the quotes.
func Words(pattern string) []string {
	var quote rune
	words := strings.FieldsFunc(pattern, func(r rune) bool {
		if r == quote {
			quote = 0
		} else if quote == 0 && (r == '"' || r == '\'') {
			quote = r
		}
		return quote == 0 && (r == ' ' || r == '\t')
	})
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	return words
}

func splitOptions(words []string) (options, operands []string) {
	for _, word := range words {
		if shell.IsOption(word) {
			options = append(options, word)
		} else {
			operands = append(operands, word)
		}
	}
	return options, operands
}

// startsWithOperands reports whether the first operands of args are the wanted
// ones. It skips options, the word after an option (which may be its value),
// and any words at all where a lone * is wanted.
func startsWithOperands(args, wanted []string) bool {
	afterStar := false
	for i := 0; ; i++ {
		for len(wanted) > 0 && wanted[0] == "*" {
			afterStar, wanted = true, wanted[1:]
		}
		switch {
		case len(wanted) == 0:
			return true
		case i == len(args):
			return false
		case matchesOperand(wanted[0], args[i]):
			afterStar, wanted = false, wanted[1:]
		case !afterStar && !shell.IsOption(args[i]) && (i == 0 || !shell.IsOption(args[i-1])):
			return false
		}
	}
}

func matchesOperand(pattern, operand string) bool {
	return Wildcard(strings.TrimPrefix(pattern, "./"), strings.TrimPrefix(operand, "./"))
}
