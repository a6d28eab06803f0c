package shell

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// noteFind remembers which files a find reports, for a command that gets them.
func (w *walker) noteFind(command Command) {
	starts, expression := findStarts(command.Words[1:])
	parser := findParser{words: Texts(expression), maxDepth: -1}
	test := parser.either()
	for i, found := range findResults(command.Words[1:]) {
		root, results := w.folder(command.Dir, starts[i]), w.access(Read, command.Dir, found)
		if root == "" || len(results) == 0 {
			continue
		}
		shown := strings.TrimSuffix(starts[i].Text, "/") + "/"
		takes := func(entry Entry) bool {
			visit := findVisit{Entry: entry, printed: shown + entry.Path}
			matches := test(&visit, true) != no
			if parser.maxDepth >= 0 && entry.depth() > parser.maxDepth {
				return false
			}
			if entry.Folder {
				return !visit.pruned
			}
			return entry.depth() >= parser.minDepth && (visit.acted || matches && !parser.hasAction)
		}
		w.finds[results[0].Path] = Search{
			Root: root, Takes: takes, shown: shown, leaveOut: findLeavingOut(command.Words, len(expression)),
		}
	}
}

// findLeavingOut puts tests before a find's expression, which is its last words.
func findLeavingOut(words []Word, expression int) func([]Name) []Word {
	at := len(words) - expression
	for at+1 < len(words) && Among(words[at].Text, "-maxdepth -mindepth") {
		at += 2
	}
	if slices.ContainsFunc(words[at:], func(w Word) bool { return Among(w.Text, "-o -or") }) {
		words = slices.Concat(words[:at], []Word{{Text: "("}}, words[at:], []Word{{Text: ")"}})
	}
	return inserting(words, at, func(name Name) []string {
		if name.Folder {
			return []string{"!", "-path", "*/" + name.Glob + "/*"}
		}
		return []string{"!", "-name", name.Glob}
	})
}

// An answer is the result of one of find's tests. One on a file's size or age is maybe.
type answer int

const (
	no answer = iota
	maybe
	yes
)

func answerOf(matches bool) answer {
	if matches {
		return yes
	}
	return no
}

// A findVisit is find's work on one entry.
type findVisit struct {
	Entry
	printed       string // the path as find prints it
	acted, pruned bool
}

// A findTest is a part of find's expression. Sure says that find does come to it.
type findTest func(visit *findVisit, sure bool) answer

type findParser struct {
	words              []string
	minDepth, maxDepth int
	hasAction          bool
}

func (p *findParser) next() (word string) {
	if len(p.words) > 0 {
		word, p.words = p.words[0], p.words[1:]
	}
	return word
}

func (p *findParser) at(choices string) bool { return len(p.words) > 0 && Among(p.words[0], choices) }

// either reads tests joined by -o.
func (p *findParser) either() findTest {
	tests := []findTest{p.all()}
	for p.at("-o -or ,") {
		p.next()
		tests = append(tests, p.all())
	}
	return func(visit *findVisit, sure bool) (result answer) {
		for i := 0; i < len(tests) && result != yes; i++ {
			result = max(result, tests[i](visit, sure && result == no))
		}
		return result
	}
}

// all reads tests that follow one another.
func (p *findParser) all() findTest {
	var tests []findTest
	for len(p.words) > 0 && !p.at("-o -or , )") {
		tests = append(tests, p.one())
	}
	return func(visit *findVisit, sure bool) answer {
		result := yes
		for i := 0; i < len(tests) && result != no; i++ {
			result = min(result, tests[i](visit, sure && result == yes))
		}
		return result
	}
}

func always(result answer) findTest { return func(*findVisit, bool) answer { return result } }

func (p *findParser) one() findTest {
	switch word := p.next(); word {
	case "(":
		defer p.next()
		return p.either()
	case "!", "-not":
		inner := p.one()
		return func(visit *findVisit, sure bool) answer { return yes - inner(visit, sure) }
	case "-prune":
		return func(visit *findVisit, sure bool) answer { visit.pruned = visit.pruned || sure; return yes }
	case "-exec", "-execdir", "-ok", "-okdir", "-print", "-print0", "-printf":
		return p.action(word)
	case "-maxdepth":
		if depth, err := strconv.Atoi(p.next()); err == nil {
			p.maxDepth = depth
		}
		return always(yes)
	case "-mindepth":
		p.minDepth, _ = strconv.Atoi(p.next())
		return always(yes)
	case "-a", "-and", "-true", "-depth", "-follow", "-xdev", "-mount", "-readable":
		return always(yes)
	case "-false", "-empty": // an empty file has nothing to print
		return always(no)
	case "-executable", "-writable", "-nouser", "-nogroup", "-delete", "-ls", "-quit":
		return always(maybe)
	default:
		return testWithValue(word, p.next())
	}
}

func (p *findParser) action(name string) findTest {
	p.hasAction = true
	result := yes
	if name == "-printf" {
		p.next()
	} else if !strings.HasPrefix(name, "-print") {
		for result = maybe; len(p.words) > 0 && !Among(p.next(), "; +"); {
			continue
		}
	}
	return func(visit *findVisit, _ bool) answer { visit.acted = true; return result }
}

func testWithValue(name, value string) findTest {
	fold := func(s string) string { return s }
	if Among(name, "-iname -ipath -iwholename") {
		fold, name = strings.ToLower, "-"+name[2:]
	}
	switch name {
	case "-name":
		return func(visit *findVisit, _ bool) answer { return answerOf(fnmatch(fold(value), fold(visit.name()))) }
	case "-path", "-wholename":
		return func(visit *findVisit, _ bool) answer { return answerOf(fnmatch(fold(value), fold(visit.printed))) }
	case "-type":
		return func(visit *findVisit, _ bool) answer {
			return answerOf(visit.Folder && strings.Contains(value, "d") || !visit.Folder && strings.Contains(value, "f"))
		}
	case "-regex":
		extended := strings.NewReplacer(`\(`, "(", `\)`, ")", `\|`, "|").Replace(value)
		if pattern, err := regexp.Compile("^(?:" + extended + ")$"); err == nil {
			return func(visit *findVisit, _ bool) answer { return answerOf(pattern.MatchString(visit.printed)) }
		}
	}
	return always(maybe)
}
