package shell

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxDirs bounds the folders that one command is considered in.
const maxDirs = 8

// A scope is what is known about one shell process at a point in the line.
type scope struct {
	dirs     []string // every folder that it may be in; "" is an unknown one
	previous []string // for `cd -`
	stack    [][]string
	vars     map[string]Word
	exported []string // NAME=value
	params   []Word   // $1 and up; nil when unknown
	stdin    *Word    // nil when unknown
	piped    bool     // whether its input is a pipe
	absent   string   // a path that a test has shown not to exist, in this branch
	via      string
	exited   bool
}

func newScope(dir string) *scope { return &scope{dirs: []string{dir}, vars: map[string]Word{}} }

func (s *scope) fork() *scope {
	child := *s
	child.vars = maps.Clone(s.vars)
	child.stack = slices.Clone(s.stack)
	child.exported = slices.Clone(s.exported)
	return &child
}

func (s *scope) remember(name string, value Word) {
	// Every branch copies the variables, so past a point new ones stay unknown.
	const maxVariables = 100
	if _, known := s.vars[name]; known || len(s.vars) < maxVariables {
		s.vars[name] = value
	}
}

// join widens s to cover another branch that may have run instead.
func (s *scope) join(other *scope) {
	if other.exited {
		return
	}
	if s.exited {
		*s = *other
		return
	}
	s.dirs = union(s.dirs, other.dirs)
	if len(s.dirs) > maxDirs {
		s.dirs = union(s.dirs[:maxDirs-1], []string{""})
	}
	s.exported = union(s.exported, other.exported)
	for name, value := range other.vars {
		if mine, ok := s.vars[name]; !ok {
			s.vars[name] = Word{Text: value.Text, Unknown: true}
		} else if mine != value {
			s.vars[name] = unknownVariable(name)
		}
	}
}

func union(a, b []string) []string {
	out := slices.Clone(a)
	for _, item := range b {
		if !slices.Contains(out, item) {
			out = append(out, item)
		}
	}
	return out
}

// A walker visits the syntax tree in the order in which a shell would run it.
type walker struct {
	commands  []Command
	functions map[string]*syntax.Stmt
	calling   []string
	made      map[string]bool   // folders that the line creates
	links     map[string]string // symbolic links that the line creates
	finds     map[string]Search // by the path that stands for their results
	listings  map[Word][]Word   // likewise for PowerShell: see noteListing
	depth     int
	steps     int
	entries   int // folder entries read so far
	err       error
}

func newWalker() *walker {
	return &walker{
		functions: map[string]*syntax.Stmt{}, made: map[string]bool{}, links: map[string]string{},
		finds: map[string]Search{}, listings: map[Word][]Word{},
	}
}

func (w *walker) result() ([]Command, error) {
	if w.err != nil {
		return nil, w.err
	}
	return w.commands, nil
}

func (w *walker) script(line string, s *scope) *Word {
	file, err := parse(line)
	if err != nil {
		w.err = err
		return nil
	}
	return w.list(file.Stmts, s)
}

// list, like the other visitors, returns what is printed, or nil if unknown.
func (w *walker) list(stmts []*syntax.Stmt, s *scope) (output *Word) {
	for _, stmt := range stmts {
		output = w.stmt(stmt, s)
	}
	if len(stmts) != 1 {
		return nil
	}
	return output
}

// spend counts work against the limits and reports whether to go on.
func (w *walker) spend(steps int) bool {
	w.steps += steps
	if w.err == nil && (w.steps > maxSteps || w.depth > maxDepth) {
		w.err = errTooComplex
	}
	return w.err == nil
}

func (w *walker) stmt(stmt *syntax.Stmt, s *scope) *Word {
	w.depth++
	defer func() { w.depth-- }()
	if !w.spend(1) {
		return nil
	}
	if stmt.Background {
		s = s.fork()
	}
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		return w.inEachDir(s, func(s *scope) *Word { return w.call(call, stmt.Redirs, s) })
	}
	if len(stmt.Redirs) > 0 {
		outer := s.stdin
		defer func() { s.stdin = outer }()
		s.stdin = w.inEachDir(s, func(s *scope) *Word {
			paths, stdin := w.redirects(stmt.Redirs, s)
			w.commands = append(w.commands, Command{Dir: s.dirs[0], Paths: paths, Builtin: true, Reader: true})
			return stdin
		})
	}
	return w.compound(stmt.Cmd, s)
}

// inEachDir calls visit with a scope that has exactly one folder.
func (w *walker) inEachDir(s *scope, visit func(*scope) *Word) (output *Word) {
	if len(s.dirs) == 1 {
		return visit(s)
	}
	all := &scope{exited: true}
	for _, dir := range s.dirs {
		one := s.fork()
		one.dirs = []string{dir}
		output = visit(one)
		all.join(one)
	}
	if s.exited = all.exited; !all.exited {
		*s = *all
	}
	return output
}

func (w *walker) compound(command syntax.Command, s *scope) *Word {
	switch command := command.(type) {
	case nil:
	case *syntax.BinaryCmd:
		return w.binary(command, s)
	case *syntax.Block:
		return w.list(command.Stmts, s)
	case *syntax.Subshell:
		return w.list(command.Stmts, s.fork())
	case *syntax.IfClause:
		w.ifClause(command, s)
	case *syntax.WhileClause:
		w.maybe(s, slices.Concat(command.Cond, command.Do))
	case *syntax.ForClause:
		w.inEachDir(s, func(s *scope) *Word { w.forClause(command, s); return nil })
	case *syntax.CaseClause:
		w.substitutions(command.Word, s)
		for _, item := range command.Items {
			for _, pattern := range item.Patterns {
				w.substitutions(pattern, s)
			}
			w.maybe(s, item.Stmts)
		}
	case *syntax.FuncDecl:
		// The body counts even if no call is seen: a child shell or a trap may call it.
		body := s.fork()
		body.params = nil
		w.stmt(command.Body, body)
		if command.Name != nil {
			w.functions[command.Name.Value] = command.Body
		}
	case *syntax.DeclClause:
		w.inEachDir(s, func(s *scope) *Word { w.declare(command, s); return nil })
	default:
		w.substitutions(command, s)
	}
	return nil
}

// maybe visits statements that may not run.
func (w *walker) maybe(s *scope, stmts []*syntax.Stmt) {
	branch := s.fork()
	w.list(stmts, branch)
	s.join(branch)
}

func (w *walker) binary(command *syntax.BinaryCmd, s *scope) *Word {
	// The parser nests a && b && c, but a long chain must not count as deep nesting.
	w.depth--
	defer func() { w.depth++ }()
	switch command.Op {
	case syntax.AndStmt:
		skipped := &scope{exited: true}
		outer := s.absent
		w.chain(command, s, skipped)
		s.join(skipped)
		s.absent = outer
	case syntax.OrStmt:
		failed := s.fork()
		w.stmt(command.X, s)
		if inner, ok := command.X.Cmd.(*syntax.BinaryCmd); ok && inner.Op == syntax.AndStmt {
			failed.join(s)
		} else if !isDirChange(command.X) {
			failed = s.fork()
		} else if w.allExist(s.dirs) {
			w.stmt(command.Y, failed)
			return nil
		}
		failed.absent = absentIf(false, command.X, s)
		w.stmt(command.Y, failed)
		if failed.exited && isDirChange(command.X) {
			s.dirs = s.dirs[:1]
		}
		s.join(failed)
	default:
		printed := w.stmt(command.X, s.fork())
		reader := s.fork()
		reader.stdin, reader.piped = printed, true
		return w.stmt(command.Y, reader)
	}
	return nil
}

// chain visits a && b && c, where each part runs only if those before it
// succeeded. If a cd fails, the rest is skipped and the shell stays where it was;
// skipped gathers those states, for the commands after the chain.
func (w *walker) chain(command *syntax.BinaryCmd, s, skipped *scope) {
	for _, part := range []*syntax.Stmt{command.X, command.Y} {
		if inner, ok := part.Cmd.(*syntax.BinaryCmd); ok && inner.Op == syntax.AndStmt && len(part.Redirs) == 0 && w.spend(1) {
			w.chain(inner, s, skipped)
			continue
		}
		if !isDirChange(part) {
			w.stmt(part, s)
			s.exited, s.absent = false, cmp.Or(absentIf(true, part, s), s.absent)
			continue
		}
		before := s.fork()
		w.stmt(part, s)
		reached := slices.DeleteFunc(slices.Clone(s.dirs), func(dir string) bool { return slices.Contains(before.dirs, dir) })
		if len(reached) > 0 && len(reached) < len(s.dirs) {
			s.dirs = reached
			skipped.join(before)
		}
	}
}

func isDirChange(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && !stmt.Negated && len(call.Args) > 0 && Among(call.Args[0].Lit(), "cd pushd")
}

func (w *walker) ifClause(clause *syntax.IfClause, s *scope) {
	w.list(clause.Cond, s)
	if len(clause.Cond) == 0 { // a final else
		w.list(clause.Then, s)
		return
	}
	otherwise := s.fork()
	outer, test := s.absent, clause.Cond[len(clause.Cond)-1]
	s.absent, otherwise.absent = absentIf(true, test, s), absentIf(false, test, s)
	w.list(clause.Then, s)
	if clause.Else != nil {
		w.ifClause(clause.Else, otherwise)
	}
	s.join(otherwise)
	s.absent = outer
}

// absentIf returns the path that is missing if a test such as `[ -f a ]` has the result, or "".
func absentIf(result bool, test *syntax.Stmt, s *scope) string {
	call, ok := test.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) < 3 || !Among(call.Args[0].Lit(), "test [") || s.dirs[0] == "" {
		return ""
	}
	args, negated := call.Args[1:], test.Negated
	if args[0].Lit() == "!" {
		args, negated = args[1:], !negated
	}
	if negated != result || len(args) < 2 || len(args) > 3 || !Among(args[0].Lit(), "-e -f -s") {
		return ""
	}
	return Join(s.dirs[0], strings.Trim(source(args[1]), `"'`))
}

// maxRounds bounds how many of a loop's items are followed one by one.
const maxRounds = 200

func (w *walker) forClause(clause *syntax.ForClause, s *scope) {
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok || loop.Name == nil { // zsh has other forms
		w.substitutions(clause.Loop, s)
		w.maybe(s, clause.Do)
		return
	}
	name := loop.Name.Value
	items := w.fields(loop.Items, s)
	if len(items) == 0 || len(items) > maxRounds || len(w.commands) > maxSteps/20 {
		items = append(items[:min(len(items), 1)], unknownVariable(name))
	}
	for _, item := range items {
		w.assign(name, item, s)
		w.list(clause.Do, s)
		s.exited = false
	}
}

// substitutions visits the statements inside a node whose own value is unused.
func (w *walker) substitutions(node syntax.Node, s *scope) {
	syntax.Walk(node, func(node syntax.Node) bool {
		stmt, ok := node.(*syntax.Stmt)
		if ok {
			w.stmt(stmt, s.fork())
		}
		return !ok
	})
}
