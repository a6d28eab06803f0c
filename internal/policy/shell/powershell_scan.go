package shell

import (
	"cmp"
	"fmt"
	"os"
	"strings"
)

// ParsePowerShell is Parse for a line of PowerShell. Every statement counts as
// run, in whatever block it stands.
func ParsePowerShell(line, dir string) ([]Command, error) {
	w := newWalker()
	w.powerShell(line, newScope(dir))
	return w.result()
}

// A psScanner splits PowerShell into statements and their words. It leaves
// checking the grammar to PowerShell.
type psScanner struct {
	*walker
	scope *scope
	rest  string
}

// A psWord is a word of a statement.
type psWord struct {
	Word
	// bare says that it starts as a command's name or a parameter does.
	bare bool
	// listed says that a comma joins it to the word before.
	listed bool
}

// A psStatement is one element of a pipeline.
type psStatement struct {
	words     []psWord
	redirects []Word
}

func (w *walker) powerShell(line string, s *scope) {
	if len(line) > maxLineBytes {
		w.err = errTooComplex
		return
	}
	// PowerShell takes typographic quotes and dashes for plain ones.
	plain := strings.NewReplacer("\r\n", "\n", "‘", "'", "’", "'", "“", `"`, "”", `"`, "–", "-", "—", "-")
	(&psScanner{walker: w, scope: s, rest: plain.Replace(line)}).block("")
}

func (p *psScanner) take(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(p.rest, prefix); ok {
			p.rest = rest
			return true
		}
	}
	return false
}

// takeWhile takes the bytes that accept accepts.
func (p *psScanner) takeWhile(accept func(byte) bool) string {
	end := 0
	for end < len(p.rest) && accept(p.rest[end]) {
		end++
	}
	taken := p.rest[:end]
	p.rest = p.rest[end:]
	return taken
}

// takeThrough returns the text before closer, and moves past both.
func (p *psScanner) takeThrough(closer string) string {
	text, rest, closed := strings.Cut(p.rest, closer)
	if p.rest = rest; !closed {
		p.fail("%q is missing", closer)
	}
	return text
}

func (p *psScanner) fail(problem, bracket string) {
	if p.err == nil {
		p.err = fmt.Errorf("not a valid PowerShell command: "+problem, bracket)
	}
}

// block visits the statements up to closer. It returns the value of the last,
// and the first word of all.
func (p *psScanner) block(closer string) (value, first Word) {
	p.depth++
	defer func() { p.depth-- }()
	var piped, output *Word
	first = unknownVariable("output")
	for started := false; p.spend(1); {
		statement := p.statement()
		if len(statement.words) > 0 {
			if !started {
				first, started = statement.words[0].Word, true
			}
			output = p.inEachDir(p.scope, func(s *scope) *Word { return p.psRun(statement, piped, s) })
			piped = nil
		}
		switch {
		case p.take("||", "&&", ";", "\n", "&"):
		case p.take("|"):
			piped = output
			p.scope.remember("_", *cmp.Or(piped, new(unknownVariable("_"))))
			p.takeWhile(func(c byte) bool { return c == ' ' || c == '\n' })
		case closer != "" && p.take(closer), closer == "" && p.rest == "":
			if output == nil {
				return unknownVariable("output"), first
			}
			return *output, first
		case p.rest == "":
			p.fail("%q is missing", closer)
		default:
			p.fail("%q closes nothing", p.rest[:1])
		}
	}
	return unknownVariable("output"), first
}

// statement reads words up to a separator or a closing bracket.
func (p *psScanner) statement() (statement psStatement) {
	listed := false
	for p.err == nil {
		switch {
		case p.take(" ", "\t", "\r", "`\n"), listed && p.take("\n"):
		case p.take("<#"):
			p.takeThrough("#>")
		case p.take("#"):
			p.takeWhile(func(c byte) bool { return c != '\n' })
		case p.take(","):
			listed = true
		case p.take("2>&1", "*>&1"):
		case p.take(">>", ">", "1>>", "1>", "2>>", "2>", "*>>", "*>"):
			p.takeWhile(func(c byte) bool { return c == ' ' })
			statement.redirects = append(statement.redirects, p.word(false).Word)
		case p.startsCall(statement.words) && p.take("&"):
			statement.words = append(statement.words, psWord{Word: Word{Text: "&"}, bare: true})
		case p.rest == "" || strings.IndexByte(";|&\n)}", p.rest[0]) >= 0:
			return statement
		case len(statement.words) == 0 && p.takeAssignment(&statement):
		default:
			word := p.word(p.startsCall(statement.words))
			word.listed, listed = listed, false
			statement.words = append(statement.words, word)
		}
	}
	return statement
}

// startsCall reports whether the next word is the first of a command.
func (p *psScanner) startsCall(words []psWord) bool {
	return !strings.HasPrefix(p.rest, "&&") && (len(words) == 0 || len(words) == 2 && isAssignment(words))
}

// takeAssignment takes a leading `$name =`, a loop's `$name in` or a hash
// table's `name =`.
func (p *psScanner) takeAssignment(into *psStatement) bool {
	start := p.rest
	name := p.takeWhile(func(c byte) bool { return isNameByte(c) || c == '$' })
	p.takeWhile(func(c byte) bool { return c == ' ' })
	operator := "="
	switch {
	case name != "" && p.take("="), strings.HasPrefix(name, "$") && p.take("in "):
	case name != "" && p.take("+=", "-="):
		operator = "+="
	default:
		p.rest = start
		return false
	}
	into.words = []psWord{{Word: Word{Text: name}}, {Word: Word{Text: operator}, bare: true}}
	return true
}

func isAssignment(words []psWord) bool {
	return len(words) > 1 && !words[0].bare && words[1].bare && Among(words[1].Text, "= +=")
}

func isNameByte(c byte) bool {
	return c == '_' || c == ':' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// word reads one word. The name of a command ends at a bracket.
func (p *psScanner) word(isName bool) psWord {
	var text strings.Builder
	word := psWord{bare: p.rest != "" && strings.IndexByte(`$"'@({[!`, p.rest[0]) < 0}
	for p.rest != "" && strings.IndexByte(" \t\r\n;|&,>)}", p.rest[0]) < 0 && p.spend(0) {
		if isName && word.bare && text.Len() > 0 && (p.rest[0] == '(' || p.rest[0] == '{') {
			break
		}
		part := p.part(text.String(), word.bare)
		text.WriteString(part.Text)
		word.Unknown = word.Unknown || part.Unknown
	}
	word.Text = text.String()
	p.spend(len(word.Text) / 1024)
	return word
}

// part reads the next piece of a word. before is what has been read of it so far.
func (p *psScanner) part(before string, bare bool) Word {
	switch {
	case p.take("@'\n"):
		return Word{Text: p.takeThrough("\n'@")}
	case p.take("@\"\n"):
		return p.expandable("\n\"@")
	case p.take("'"):
		text := p.takeThrough("'")
		if strings.HasPrefix(p.rest, "'") {
			text += "'"
		}
		return Word{Text: text}
	case p.take(`"`):
		return p.expandable(`"`)
	case p.take("@{", "{"):
		p.block("}")
		return psBlock
	case !bare && before != "" && isNameByte(before[len(before)-1]) && p.take("("):
		_, argument := p.block(")")
		p.psMethod(before, argument, p.scope)
		return unknownVariable("output")
	case p.take("$(", "@(", "("):
		value, _ := p.block(")")
		return value
	case p.take("$"):
		return p.variable()
	}
	p.take("`")
	return p.takeByte()
}

func (p *psScanner) takeByte() Word {
	n := min(1, len(p.rest))
	word := Word{Text: p.rest[:n]}
	p.rest = p.rest[n:]
	return word
}

// expandable reads a string in which variables and $( ) are expanded.
func (p *psScanner) expandable(closer string) Word {
	var parts []Word
	for p.err == nil {
		switch {
		case closer == `"` && p.take(`""`):
			parts = append(parts, Word{Text: `"`})
		case p.take(closer):
			return Word{Text: strings.Join(Texts(parts), ""), Unknown: anyUnknown(parts)}
		case p.rest == "":
			p.fail("%q is missing", closer)
		case p.take("$("):
			value, _ := p.block(")")
			parts = append(parts, value)
		case p.take("$"):
			parts = append(parts, p.variable())
		case p.take("`n"):
			parts = append(parts, Word{Text: "\n"})
		default:
			p.take("`")
			isPlain := func(c byte) bool { return strings.IndexByte("\"$`\n", c) < 0 }
			parts = append(parts, p.takeByte(), Word{Text: p.takeWhile(isPlain)})
		}
	}
	return Word{}
}

// variable reads what follows a $.
func (p *psScanner) variable() Word {
	name := p.takeWhile(isNameByte)
	if name == "" && p.take("{") {
		name = p.takeThrough("}")
	}
	name = strings.ToLower(name)
	value, known := p.scope.vars[name]
	home, err := os.UserHomeDir()
	switch {
	case known && p.spend(len(value.Text)/1024):
		p.take(".FullName", ".Path") // these are the file's path too
		return value
	case name == "":
		return Word{Text: "$"}
	case name == "null":
		return Word{}
	case name == "pwd" && p.scope.dirs[0] != "":
		return Word{Text: p.scope.dirs[0]}
	case Among(name, "home env:userprofile") && err == nil:
		return Word{Text: home}
	}
	return unknownVariable(name)
}
