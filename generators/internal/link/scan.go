package link

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A form is one way to write a reference.
type form int

const (
	fileLink   form = iota // the path in [text](path), [label]: path or #file:path
	fileImport             // the path in @path
	mention                // a path from the root into a client's folder
	call                   // /ns:command
	variable               // ${CLAUDE_SKILL_DIR} and its like
	shellStart             // the !` of !`command`
	shellEnd               // its closing `
	shellFence             // the line's ```!
)

// A reference is the part of a text that may need respelling.
type reference struct {
	form       form
	start, end int
	fenced     bool
}

// The variables that the source's format fills in.
const (
	// SkillFolder stands for the folder of a skill's copy.
	SkillFolder    = variablePrefix + "SKILL_DIR}"
	variablePrefix = "${CLAUDE_"
)

// maxReferenceBytes bounds how far one reference is followed, so that scanning takes linear time.
const maxReferenceBytes = 1024

// scan finds the references in the text of an item, in order. Most texts have none of
// the signs that start one, and cost only a quick search for each.
func scan(kind spec.Kind, text string) []reference {
	var found []reference
	search := func(sign string, read func(text string, at int) []reference) {
		for at := range indexes(text, sign) {
			found = append(found, read(text, at)...)
		}
	}
	search("]", linkAt)
	search("@", importAt)
	search("#file:", func(text string, at int) []reference { return pathAt(fileLink, text, at+len("#file:")) })
	search("/", slashAt)
	if kind == spec.KindSkill || kind == spec.KindCommand {
		search(variablePrefix, variableAt)
	}
	if kind == spec.KindSkill { // a command's shell lines are spelled with its arguments
		search("!", shellAt)
	}
	if found == nil {
		return nil
	}
	slices.SortStableFunc(found, func(a, b reference) int { return a.start - b.start })
	return withoutExamples(text, found)
}

func indexes(text, sign string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at += len(sign) {
			next := strings.Index(text[at:], sign)
			if at += next; next < 0 || !yield(at) {
				return
			}
		}
	}
}

// ahead and behind return the nearby text of the same line.
func ahead(text string, at int) string {
	line, _, _ := strings.Cut(text[at:min(len(text), at+maxReferenceBytes)], "\n")
	return line
}

func behind(text string, at int) string {
	near := text[max(0, at-maxReferenceBytes):at]
	return near[strings.LastIndexByte(near, '\n')+1:]
}

// follows reports whether a position starts a line, or comes after a blank or one of signs.
func follows(text string, at int, signs string) bool {
	return at == 0 || strings.IndexByte(" \t\n", text[at-1]) >= 0 || strings.IndexByte(signs, text[at-1]) >= 0
}

func isNameByte(b byte) bool {
	return b >= 'a' && b <= 'z' || b >= 'A' && b <= 'Z' || b >= '0' && b <= '9' || b == '-' || b == '_' || b >= 0x80
}

// wordAt returns the letters, digits and signs at a position, less those that end a sentence.
func wordAt(text string, at int, signs string) string {
	end := at
	for end < min(len(text), at+maxReferenceBytes) && (isNameByte(text[end]) || strings.IndexByte(signs, text[end]) >= 0) {
		end++
	}
	word := text[at:end]
	if stop := strings.IndexAny(word, "，。、；：（）「」—…’”"); stop >= 0 {
		word = word[:stop]
	}
	return strings.TrimRight(word, ".:")
}

func pathAt(f form, text string, at int) []reference {
	if name := wordAt(text, at, "./"); isLocal(name) && (f == mention || isFileName(name)) {
		return []reference{{form: f, start: at, end: at + len(name)}}
	}
	return nil
}

// isLocal tells a relative path from an address, an absolute path and a placeholder.
func isLocal(name string) bool {
	return name != "" && name[0] != '/' && name[0] != '~' && !strings.ContainsAny(name, ":{}<>$*[]|\\`\"'")
}

func isExplicit(name string) bool {
	return strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../")
}

// isFileName tells the path in an import from a user, a package and a decorator.
func isFileName(name string) bool {
	switch extension := path.Ext(name); extension {
	case ".md", ".mdc", ".txt", ".json", ".yaml", ".yml", ".toml":
		return true
	default:
		return isExplicit(name) || strings.Contains(name, "/") && len(extension) > 1 && extension[1] > '9'
	}
}

func importAt(text string, at int) []reference {
	if !follows(text, at, "") {
		return nil
	}
	return pathAt(fileImport, text, at+1)
}

// linkAt reads what follows the ] of a Markdown link or of a link's definition.
func linkAt(text string, at int) []reference {
	inline := strings.HasPrefix(text[at:], "](")
	if !inline && !strings.HasPrefix(text[at:], "]: ") {
		return nil
	}
	label, line := strings.TrimSpace(behind(text, at)), ahead(text, at+2)
	rest := strings.TrimLeft(line, " ")
	start, enders := at+2+len(line)-len(rest), " )"
	if strings.HasPrefix(rest, "<") {
		rest, start, enders = rest[1:], start+1, ">"
	}
	end, depth := 0, 0
	for ; end < len(rest) && (depth > 0 || strings.IndexByte(enders, rest[end]) < 0); end++ {
		switch rest[end] {
		case '(':
			depth++
		case ')':
			depth--
		}
	}
	after := strings.TrimLeft(rest[end:], "> ")
	titled := after != "" && (after[0] == '"' || after[0] == '\'')
	isLink := inline && (titled || strings.HasPrefix(after, ")"))
	isDefinition := !inline && (titled || after == "") && strings.LastIndexByte(label, '[') == 0 && !strings.HasPrefix(label, "[^")
	name := rest[:end]
	if anchor := strings.IndexAny(name, "#?"); anchor >= 0 {
		name = name[:anchor]
	}
	if !isLocal(name) || !isLink && (!isDefinition || !isFileName(name)) {
		return nil
	}
	return []reference{{form: fileLink, start: start, end: start + len(name)}}
}

// slashAt reads a command's name, or a path of which this is the first slash.
func slashAt(text string, at int) []reference {
	if follows(text, at, "`(\"'*[") {
		if name := wordAt(text, at+1, ":."); strings.Contains(name, ":") && !strings.HasPrefix(text[at+1+len(name):], "/") {
			return []reference{{form: call, start: at, end: at + 1 + len(name)}}
		}
		return nil
	}
	dot := at - 1
	for dot > 0 && isNameByte(text[dot]) {
		dot--
	}
	if text[dot] != '.' || dot == at-1 {
		return nil
	}
	start := dot
	if strings.HasSuffix(text[:dot], "./") {
		start -= len("./")
	}
	if !follows(text, start, "`(\"'*=:") {
		return nil
	}
	return pathAt(mention, text, dot)
}

func variableAt(text string, at int) []reference {
	end := at + len("${") + len(wordAt(text, at+len("${"), ""))
	if !strings.HasPrefix(text[end:], "}") {
		return nil
	}
	return []reference{{form: variable, start: at, end: end + 1}}
}

func shellAt(text string, at int) []reference {
	rest := ahead(text, at+1)
	if command, quoted := strings.CutPrefix(rest, "`"); quoted && follows(text, at, "") {
		if length := strings.IndexByte(command, '`'); length > 0 {
			end := at + len("!`") + length
			return []reference{{form: shellStart, start: at, end: at + len("!`")}, {form: shellEnd, start: end, end: end + 1}}
		}
	}
	if strings.TrimSpace(rest) == "" && strings.TrimSpace(behind(text, at)) == "```" {
		return []reference{{form: shellFence, start: at - len("```"), end: at + 1}}
	}
	return nil
}

// withoutExamples drops the references that are only shown as code, and those inside another.
func withoutExamples(text string, found []reference) (kept []reference) {
	done, start := 0, 0
	for line, fenced := range Lines(text) {
		var spans [][2]int
		if len(found) > 0 && found[0].start < start+len(line) && !fenced {
			spans = codeSpans(line)
		}
		for ; len(found) > 0 && found[0].start < start+len(line); found = found[1:] {
			ref := found[0]
			for len(spans) > 0 && spans[0][1] <= ref.start-start {
				spans = spans[1:]
			}
			inCode := fenced || len(spans) > 0 && spans[0][0] <= ref.start-start
			isExample := inCode && (ref.form == fileLink || ref.form == fileImport || ref.form == shellStart && !fenced) ||
				fenced && ref.form == call
			isStrayEnd := ref.form == shellEnd && !opensShell(kept)
			if ref.fenced = fenced; !isExample && !isStrayEnd && ref.start >= done {
				kept, done = append(kept, ref), ref.end
			}
		}
		start += len(line)
	}
	return kept
}

// opensShell reports whether the last shell command in refs has not ended.
func opensShell(refs []reference) bool {
	for _, ref := range slices.Backward(refs[max(0, len(refs)-maxReferenceBytes):]) {
		if ref.form == shellStart || ref.form == shellEnd {
			return ref.form == shellStart
		}
	}
	return false
}
