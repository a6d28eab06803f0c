package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const builtins = `: . [ alias bg break builtin cd command continue declare dirs disown echo eval exec exit export
	false fg getopts hash jobs kill let local mapfile popd printf pushd pwd read readarray readonly return set shift
	shopt source test time times trap true type typeset ulimit umask unalias unset wait`

// call visits a simple command. Its scope has exactly one folder: see inEachDir.
func (w *walker) call(call *syntax.CallExpr, redirects []*syntax.Redirect, s *scope) *Word {
	command := Command{Words: w.fields(call.Args, s), Source: source(call.Args...), Dir: s.dirs[0], Via: s.via}
	command.Env = slices.Clone(s.exported)
	var stdin *Word
	command.Paths, stdin = w.redirects(redirects, s)
	for _, assign := range call.Assigns {
		if value := w.assigned(assign, s); len(command.Words) == 0 {
			w.assign(assign.Name.Value, value, s)
		} else {
			command.Env = append(command.Env, assign.Name.Value+"="+value.Text)
		}
	}
	if len(command.Words) == 0 {
		command.Builtin, command.Reader = true, true
		w.commands = append(w.commands, command)
		return nil
	}
	return w.run(command, stdin, s)
}

func (w *walker) assigned(assign *syntax.Assign, s *scope) Word {
	if assign.Array != nil || assign.Index != nil || assign.Append {
		w.substitutions(assign, s)
		return unknownVariable(assign.Name.Value)
	}
	return w.value(assign.Value, s, expand.AssignValue)
}

// assign sets a variable. Programs see it if it was exported, as PATH always is.
func (w *walker) assign(name string, value Word, s *scope) {
	s.remember(name, value)
	_, inherited := os.LookupEnv(name)
	if inherited || Among(name, "PATH CDPATH") || hidesCommand(value.Text) || strings.HasPrefix(name, "BASH_") {
		s.exported = union(s.exported, []string{name + "=" + value.Text})
	}
}

func (w *walker) declare(clause *syntax.DeclClause, s *scope) {
	variant := clause.Variant.Value
	command := Command{Words: []Word{{Text: variant}}, Dir: s.dirs[0], Via: s.via, Builtin: true, Reader: true}
	for _, assign := range clause.Args {
		if assign.Name == nil { // an option, or a name that is computed
			command.Words = append(command.Words, w.fields([]*syntax.Word{assign.Value}, s)...)
			command.Reader = false
			continue
		}
		name := assign.Name.Value
		value, known := s.vars[name]
		if !assign.Naked {
			value = w.assigned(assign, s)
			w.assign(name, value, s)
		} else if !known {
			value = unknownVariable(name)
		}
		pair := Word{Text: name + "=" + value.Text, Unknown: value.Unknown}
		command.Words = append(command.Words, pair)
		if variant == "export" || slices.Contains(command.Args(), "-x") {
			s.exported = union(s.exported, []string{pair.Text})
		}
	}
	command.Source, command.Env = command.String(), slices.Clone(s.exported)
	w.commands = append(w.commands, command)
}

// run records a command and then whatever it runs in turn.
func (w *walker) run(command Command, stdin *Word, s *scope) *Word {
	w.depth++
	defer func() { w.depth-- }()
	if !w.spend(1 + len(command.Words)/10) {
		return nil
	}
	if stdin != nil {
		command.Stdin = stdin.Text
	}
	program := command.Words[0].Text
	if body, ok := w.functions[program]; ok && command.Via == s.via {
		command.Builtin, command.Reader = true, true
		w.commands = append(w.commands, command)
		return w.callFunction(body, command, s)
	}
	command.Builtin = Among(program, builtins)
	command.Reader = isReader(command)
	hasInput := stdin != nil || s.piped || slices.ContainsFunc(command.Paths, func(a Access) bool { return a.Op == Read })
	command.Paths = append(command.Paths, w.effects(command)...)
	for i, access := range command.Paths {
		command.Paths[i].Keeps = access.Keeps || access.Op == Write && access.Path == s.absent
	}
	command.Searches = w.searches(command, hasInput)
	command.Removals = w.removals(command)
	index := len(w.commands)
	w.commands = append(w.commands, command)
	if output, wraps := w.unwrap(command, stdin, s); wraps {
		w.commands[index].Reader = command.Reader || onlyRunsCommand(command)
		return output
	}
	if command.Builtin {
		w.builtin(command, stdin, s)
	}
	if names := w.listed(command, stdin, hasInput); names != nil {
		return names
	}
	return printed(command, stdin)
}

func (w *walker) callFunction(body *syntax.Stmt, command Command, s *scope) *Word {
	name := command.Words[0].Text
	if slices.Contains(w.calling, name) {
		return nil
	}
	w.calling = append(w.calling, name)
	outer := s.params
	s.params = command.Words[1:]
	s.exported = union(s.exported, command.Env)
	output := w.stmt(body, s)
	s.params, s.exited = outer, false
	w.calling = w.calling[:len(w.calling)-1]
	return output
}

// builtin applies what a built-in does to its own shell.
func (w *walker) builtin(command Command, stdin *Word, s *scope) {
	operands := Scan(command.Words[1:], "").Operands
	switch command.Name() {
	case "pushd":
		s.stack = append(s.stack, s.dirs)
		w.changeDir(operands, s)
	case "cd":
		w.changeDir(operands, s)
	case "popd":
		if top := len(s.stack) - 1; top >= 0 {
			s.dirs, s.stack = s.stack[top], s.stack[:top]
		}
	case "exit", "return":
		s.exited = true
	case "set", "shift":
		s.params = nil
	case "read", "unset", "mapfile", "readarray", "getopts":
		for _, name := range operands {
			value := unknownVariable(name.Text)
			if command.Name() == "read" && len(operands) == 1 && stdin != nil {
				first, _, _ := strings.Cut(stdin.Text, "\n")
				value.Text = first
			}
			w.assign(name.Text, value, s)
		}
	}
}

// changeDir leaves s in the new folder, and also in the old one if the change
// may fail.
func (w *walker) changeDir(operands []Word, s *scope) {
	reached := []string{""}
	switch {
	case len(operands) == 0:
		reached[0], _ = os.UserHomeDir() // empty means unknown
	case operands[0].Text == "-" && s.previous != nil:
		reached = s.previous
	case operands[0] == temporary():
		reached[0], w.made[operands[0].Text] = operands[0].Text, true
	case operands[0].Text != "-":
		reached[0] = w.folder(s.dirs[0], operands[0])
	}
	s.previous = s.dirs
	if w.allExist(reached) || reached[0] == "" {
		s.dirs = reached
	} else {
		s.dirs = union(reached, s.dirs)
	}
}

// folder returns the folder that word names, or "" if that is unknown.
func (w *walker) folder(dir string, word Word) string {
	word.Text = Native(dir, word.Text)
	if word.Unknown || dir == "" && !filepath.IsAbs(word.Text) {
		return ""
	}
	if filepath.IsAbs(word.Text) {
		return w.throughLinks(filepath.Clean(word.Text))
	}
	return w.throughLinks(filepath.Join(dir, word.Text))
}

func (w *walker) allExist(dirs []string) bool {
	return !slices.ContainsFunc(dirs, func(dir string) bool { return !w.isDir(dir) })
}

func (w *walker) isDir(path string) bool { return w.made[path] || fsx.IsFolder(path) }

// printed returns the output of the few commands whose output is known without
// running them, and nil for the rest.
func printed(command Command, stdin *Word) *Word {
	args := command.Words[1:]
	switch command.Name() {
	case "cat", "sort":
		if len(args) == 0 {
			return stdin
		}
	case "echo":
		for len(args) > 0 && Among(args[0].Text, "-n -e -E") {
			args = args[1:]
		}
		return &Word{Text: strings.Join(Texts(args), " ") + "\n", Unknown: anyUnknown(args)}
	case "printf":
		if len(args) > 0 {
			text, used, err := expand.Format(nil, args[0].Text, Texts(args[1:]))
			if err == nil {
				return &Word{Text: text, Unknown: anyUnknown(args) || used < len(args)-1}
			}
		}
	case "pwd":
		if command.Dir != "" {
			return &Word{Text: command.Dir}
		}
	case "mktemp":
		return new(temporary())
	case "ls":
		// Given only files, ls prints their names. Given a folder, it prints what is inside.
		mayBeFolder := func(f Word) bool { return f.Unknown || fsx.IsFolder(Join(command.Dir, f.Text)) }
		if files := Scan(args, "").Operands; len(files) > 0 && !slices.ContainsFunc(files, mayBeFolder) {
			return &Word{Text: strings.Join(Texts(files), "\n"), Unknown: true}
		}
	case "which":
		if len(args) == 1 {
			return &Word{Text: args[0].Text, Unknown: true}
		}
	case "find":
		found := findResults(args)
		return &Word{Text: strings.Join(Texts(found), "\n"), Unknown: true}
	case "git":
		if command.String() == "git rev-parse --show-toplevel" {
			return workTreeTop(command.Dir)
		}
		if git, _ := command.Git(); git.printsNames() {
			return &Word{Text: unknownName, Unknown: true}
		}
	}
	return nil
}

// temporary stands for the path that mktemp prints.
func temporary() Word { return Word{Text: filepath.Join(os.TempDir(), "${mktemp}"), Unknown: true} }

func workTreeTop(dir string) *Word {
	if top := fsx.WorkTreeTop(dir); top != "" {
		return &Word{Text: top}
	}
	return nil
}
