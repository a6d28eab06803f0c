package render

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/spec"
)

// maxPlaceholders bounds the arguments and shell commands in one command.
const maxPlaceholders = 10_000

// A commandText is a command's text, split at Claude's placeholders.
type commandText []piece

type piece struct {
	kind pieceKind
	text string // as typed, or the shell command alone
	nth  int    // counting from one
}

type pieceKind int

const (
	literal pieceKind = iota
	allArguments
	oneArgument
	shellOutput
)

// placeholder matches at a "$" or "!". A price such as $5.00 or $20 is no argument.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\$ARGUMENTS\[(\d{1,2})\]|\$ARGUMENTS|\$(\d+(?:[.,]\d+)*)|\$([A-Za-z_]\w*)|` + "!`([^`\n]+)`)")
})

// parsePrompt finds the placeholders. names are those of the positional
// arguments. It returns nil past maxPlaceholders.
func parsePrompt(body string, names []any) commandText {
	var pieces commandText
	done := 0
	for at := 0; at < len(body); at++ {
		next := strings.IndexAny(body[at:], "$!")
		if next < 0 {
			break
		}
		at += next
		found, length := placeholderAt(body, at, names)
		if script, whole := scriptAt(body, at); whole > 0 && at-len(fence) >= done {
			at, found, length = at-len(fence), piece{kind: shellOutput, text: script}, whole
		}
		if found.kind == literal {
			continue
		}
		before := body[done:at]
		if found.kind != shellOutput {
			found.text = body[at : at+length]
			if unescaped, isEscaped := strings.CutSuffix(before, `\`); isEscaped {
				before, found.kind = unescaped, literal
			}
		}
		pieces = append(pieces, piece{text: before}, found)
		if len(pieces) > 2*maxPlaceholders {
			return nil
		}
		at += length - 1
		done = at + 1
	}
	return append(pieces, piece{text: body[done:]}).exceptShellCode()
}

const fence = "```"

// scriptAt reads the fenced form of a shell command, whose "!" is at a position. The length includes the fences.
func scriptAt(body string, at int) (script string, length int) {
	before, opens := strings.CutSuffix(body[:at], fence)
	before = strings.TrimRight(before, " \t")
	if !opens || !strings.HasPrefix(body[at:], "!\n") || before != "" && before[len(before)-1] != '\n' {
		return "", 0
	}
	inner, _, closes := strings.Cut(body[at+1:], fence)
	if !closes || strings.TrimSpace(inner) == "" {
		return "", 0
	}
	return strings.TrimSpace(inner), len(fence+"!") + len(inner) + len(fence)
}

func placeholderAt(body string, at int, names []any) (found piece, length int) {
	// Most signs start none, and are result the pattern.
	if at+1 == len(body) || body[at+1] < '0' || body[at] == '!' && body[at+1] != '`' {
		return piece{}, 0
	}
	match := placeholder().FindStringSubmatch(body[at:min(len(body), at+4096)])
	if match == nil {
		return piece{}, 0
	}
	index, digits, name, command := match[1], match[2], match[3], match[4]
	switch {
	case command != "" && (at == 0 || strings.ContainsRune(" \t\n", rune(body[at-1]))):
		found = piece{kind: shellOutput, text: command}
	case index != "" || len(digits) == 1:
		n, _ := strconv.Atoi(index + digits)
		found = piece{kind: oneArgument, nth: n + 1}
	case name != "" && slices.Contains(names, any(name)):
		found = piece{kind: oneArgument, nth: slices.Index(names, any(name)) + 1}
	case match[0] == "$ARGUMENTS":
		found = piece{kind: allArguments}
	}
	return found, len(match[0])
}

// exceptShellCode turns $1 back into text where it belongs to a shell script: if
// it occurs only in code fences, and the command never uses $0. It also joins
// neighbouring pieces of text.
func (p commandText) exceptShellCode() (result commandText) {
	usesArguments, fenced := false, false
	for _, piece := range p {
		if piece.kind == literal && strings.Count(piece.text, "```")%2 == 1 {
			fenced = !fenced
		}
		mayBeShellCode := fenced && piece.nth > 1 && len(piece.text) == len("$1")
		if piece.kind == oneArgument && !mayBeShellCode {
			usesArguments = true
		}
	}
	var text []string
	for _, next := range p {
		if next.kind == literal || next.kind == oneArgument && !usesArguments {
			text = append(text, next.text)
			continue
		}
		result = append(result, piece{text: strings.Join(text, "")}, next)
		text = text[:0]
	}
	return append(result, piece{text: strings.Join(text, "")})
}

// spell writes the prompt in a client's placeholders, or else in words.
func (p commandText) spell(d *draft) string { return strings.Join(p.spellInParts(d), "") }

func (p commandText) spellInParts(d *draft) []string {
	forms := d.at.Owner.Arguments
	all := cmp.Or(forms.All, prompt.ArgumentsInWords)
	parts := make([]string, 0, len(p))
	var inWords []string
	for _, piece := range p {
		switch piece.kind {
		case literal:
			parts = append(parts, spellText(d, piece.text))
		case allArguments:
			parts = append(parts, all)
			if forms.All == "" {
				inWords = text.AppendNew(inWords, "$ARGUMENTS")
			}
		case oneArgument:
			parts = append(parts, prompt.NthArgument(forms, piece.nth))
			if forms.Nth == "" {
				inWords = text.AppendNew(inWords, "positional arguments")
			}
		default:
			parts = append(parts, spellShell(d, piece.text))
		}
	}
	if inWords != nil {
		d.note(loss.Changed, "the client has no form of %s, so the text says it in words", strings.Join(inWords, " or "))
	}
	return parts
}

// spellText keeps text as text, even where it reads as the client's placeholder.
func spellText(d *draft, text string) string {
	text = d.r.escape(d.item, spec.KindCommand, d.at.Readers, text)
	all := d.at.Owner.Arguments.All
	if name, ok := strings.CutPrefix(all, "$"); ok && strings.Contains(text, all) {
		d.advise(loss.Lost, "reword it if the exact text matters", "%q is respelled, since it would be read as the arguments", all)
		return strings.ReplaceAll(text, all, "$ "+name)
	}
	return text
}

// spellShell has the client run a command before the prompt is sent, or else
// asks the model to.
func spellShell(d *draft, command string) string {
	forms := d.at.Owner.Arguments
	var spelled strings.Builder
	// Not every client quotes what it puts in a command, so one with arguments
	// is left to the model.
	runs := forms.Shell != "" && strings.Count(command, "{") == strings.Count(command, "}")
	isScript := strings.ContainsAny(command, "`\n")
	runs = runs && (!isScript || !strings.HasSuffix(forms.Shell, "`"))
	for _, piece := range parsePrompt(command, nil) {
		runs = runs && piece.kind == literal
		spelled.WriteString(piece.text)
	}
	if runs && !d.at.Owner.Misreads(spec.KindCommand, spelled.String()) {
		return strings.Replace(forms.Shell, "{command}", spelled.String(), 1)
	}
	d.advise(loss.Lost, "allow the command, so that the client need not ask",
		"the client does not run `%s` beforehand, so the model is asked to", text.OneLine(command))
	if isScript {
		return prompt.ScriptInWords + "\n" + parsePrompt(command, nil).spell(d) + "\n" + fence
	}
	return strings.Replace(prompt.ShellInWords, "{command}", parsePrompt(command, nil).spell(d), 1)
}
