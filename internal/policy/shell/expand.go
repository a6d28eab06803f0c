package shell

import (
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxEntries bounds the folder entries read for one line. Past it, a glob is
	// an unknown word.
	maxEntries = 20_000
	// unknownOutput stands for what a command prints.
	unknownOutput = "${output}"
	// unknownName stands for the name of a commit, a branch or a file, which is no option.
	unknownName = "${git-name}"
)

// unknownCommand stands for a command that is known only at run time.
func unknownCommand(source string) Command {
	return Command{Words: []Word{{Text: unknownOutput, Unknown: true}}, Source: source}
}

func unknownVariable(name string) Word { return Word{Text: "${" + name + "}", Unknown: true} }

// An expansion expands one word, noting whether anything unknown went into it.
type expansion struct {
	*walker
	scope   *scope
	outputs map[*syntax.CmdSubst]*Word
	unknown bool
}

// expansion first visits the word's substitutions, whether or not its value
// turns out to need them.
func (w *walker) expansion(word *syntax.Word, s *scope) (*expansion, *expand.Config) {
	e := &expansion{walker: w, scope: s, outputs: map[*syntax.CmdSubst]*Word{}}
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst:
			e.outputs[node] = w.list(node.Stmts, s.fork())
			return false
		case *syntax.ProcSubst:
			w.list(node.Stmts, s.fork())
			return false
		case *syntax.ParamExp:
			if node.Exp != nil && node.Exp.Op == syntax.OtherParamOps { // ${x@P} runs what x holds
				w.commands = append(w.commands, unknownCommand(source(word)))
			}
		}
		return true
	})
	return e, &expand.Config{
		Env:       e,
		CmdSubst:  e.substitute,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "/dev/fd/63", nil },
		ReadDir2:  e.readDir,
	}
}

func (e *expansion) Each(func(string, expand.Variable) bool) {}

func (e *expansion) Get(name string) expand.Variable {
	if params := e.scope.params; params != nil && (name == "@" || name == "*") {
		e.unknown = e.unknown || anyUnknown(params)
		return expand.Variable{Set: true, Kind: expand.Indexed, List: Texts(params)}
	}
	value, ok := e.lookup(name)
	if !ok {
		return expand.Variable{}
	}
	e.unknown = e.unknown || value.Unknown
	return expand.Variable{Set: true, Kind: expand.String, Str: value.Text}
}

func (e *expansion) lookup(name string) (Word, bool) {
	if value, ok := e.scope.vars[name]; ok {
		return value, true
	}
	if n, err := strconv.Atoi(name); err == nil && n > 0 && n <= len(e.scope.params) {
		return e.scope.params[n-1], true
	}
	switch name {
	case "IFS":
		return Word{}, false
	case "PWD":
		if dir := e.scope.dirs[0]; dir != "" {
			return Word{Text: dir}, true
		}
	case "HOME":
		if home, err := os.UserHomeDir(); err == nil {
			return Word{Text: home}, true
		}
	}
	// Other variables are the client's, whose environment need not be ours.
	return unknownVariable(name), true
}

func (e *expansion) substitute(out io.Writer, node *syntax.CmdSubst) error {
	printed := e.outputs[node]
	if printed == nil {
		printed = &Word{Text: unknownOutput, Unknown: true}
	}
	e.unknown = e.unknown || printed.Unknown
	_, err := io.WriteString(out, printed.Text)
	return err
}

func (e *expansion) readDir(dir string) ([]fs.DirEntry, error) {
	if e.entries > maxEntries || e.scope.dirs[0] == "" {
		e.unknown = true
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	e.entries += 1 + len(entries)
	return entries, err
}

// fields expands words as the arguments of a command.
func (w *walker) fields(words []*syntax.Word, s *scope) []Word {
	var out []Word
	for _, word := range words {
		if text := word.Lit(); text != "" && !strings.ContainsAny(text, `\*?[{~`) {
			out = append(out, Word{Text: text})
			continue
		}
		e, config := w.expansion(word, s)
		fields, err := expand.Fields(config, word)
		if err != nil {
			fields, e.unknown = []string{source(word)}, true
		}
		for _, field := range fields {
			out = append(out, Word{Text: field, Unknown: e.unknown})
			w.steps += len(field) / 1024
		}
		if !w.spend(len(fields) / 10) {
			return nil
		}
	}
	return out
}

// value expands a word that the shell does not split into fields, such as the value
// of an assignment. how is the expand package's function for that kind of word.
func (w *walker) value(word *syntax.Word, s *scope, how func(*expand.Config, *syntax.Word) (string, error)) Word {
	if word == nil {
		return Word{}
	}
	e, config := w.expansion(word, s)
	text, err := how(config, word)
	if err != nil || !w.spend(len(text)/1024) {
		return Word{Text: unknownOutput, Unknown: true}
	}
	return Word{Text: text, Unknown: e.unknown}
}

func source(words ...*syntax.Word) string {
	var out strings.Builder
	for i, word := range words {
		if i > 0 {
			out.WriteByte(' ')
		}
		if text := word.Lit(); text != "" {
			out.WriteString(text)
		} else {
			_ = syntax.NewPrinter().Print(&out, word) // a Builder cannot fail
		}
	}
	return out.String()
}

// redirects returns the paths that redirects use, and the resulting input.
func (w *walker) redirects(redirects []*syntax.Redirect, s *scope) (paths []Access, stdin *Word) {
	stdin = s.stdin
	for _, redirect := range redirects {
		op := Write
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = new(w.hereDocument(redirect, s))
			continue
		case syntax.WordHdoc:
			stdin = new(w.value(redirect.Word, s, expand.Literal))
			continue
		case syntax.RdrIn, syntax.DplIn:
			op, stdin = Read, nil
		}
		for _, target := range w.fields([]*syntax.Word{redirect.Word}, s) {
			isDescriptor := strings.Trim(target.Text, "0123456789-") == ""
			if isDescriptor && (redirect.Op == syntax.DplOut || redirect.Op == syntax.DplIn) {
				continue
			}
			appends := redirect.Op == syntax.AppOut || redirect.Op == syntax.AppAll
			paths = append(paths, keeping(appends, w.access(op, s.dirs[0], target))...)
		}
	}
	return paths, stdin
}

func (w *walker) hereDocument(redirect *syntax.Redirect, s *scope) Word {
	if redirect.Hdoc != nil && strings.ContainsAny(source(redirect.Word), `'"\`) {
		return Word{Text: redirect.Hdoc.Lit()}
	}
	return w.value(redirect.Hdoc, s, expand.Document)
}
