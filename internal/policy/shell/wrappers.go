package shell

import (
	"slices"
	"strings"
)

// A wrapper is a program that runs the command in its operands.
type wrapper struct {
	// names lists the programs, and subcommand the word that must follow them.
	names, subcommand string
	withValue         string // options that take a value
	chdir             string // options that set the folder
	skip              int    // operands before the command
	manages           bool   // whether it is a package manager
}

var wrappers = [...]wrapper{
	{names: "builtin nohup setsid busybox chronic unbuffer noglob caffeinate"},
	{names: "exec", withValue: "-a"},
	{names: "nice", withValue: "-n --adjustment"},
	{names: "ionice", withValue: "-c -n --class --classdata"},
	{names: "stdbuf", withValue: "-i -o -e --input --output --error"},
	{names: "time", withValue: "-f -o --format --output"},
	{names: "timeout gtimeout", withValue: "-k -s --kill-after --signal", skip: 1},
	{names: "taskset chrt", skip: 1},
	{names: "sudo doas", withValue: "-u -g -C -D -h -p -R -T -U --user --group --chdir", chdir: "-D --chdir"},
	{names: "npx bunx pnpx", withValue: "-p --package", manages: true},
	{names: "uvx", withValue: "--from --with -p --python", manages: true},
	{names: "uv", subcommand: "run", withValue: "--with --extra --group --package --project --directory --env-file -p --python",
		chdir: "--directory", manages: true},
	{names: "poetry pipenv pdm hatch rye pipx", subcommand: "run", manages: true},
	{names: "conda mamba micromamba", subcommand: "run", withValue: "-n -p --name --prefix --cwd", chdir: "--cwd", manages: true},
	{names: "npm pnpm yarn bundle", subcommand: "exec", withValue: "-p --package -w --workspace", manages: true},
	{names: "go", subcommand: "tool", manages: true},
}

const shells = "sh bash zsh dash ksh ash"

// onlyRunsCommand reports whether a wrapper does nothing but run its command.
func onlyRunsCommand(command Command) bool {
	return isSystemProgram(command.Words[0]) &&
		Among(command.Name(), "builtin command env eval exec nice stdbuf time timeout gtimeout xargs "+shells) &&
		!Scan(command.Words[1:], "").Has("--rcfile --init-file --process-slot-var")
}

// unwrap visits what command runs, and reports whether that is all it does.
func (w *walker) unwrap(command Command, stdin *Word, s *scope) (output *Word, wraps bool) {
	args := command.Words[1:]
	switch name := command.Name(); {
	case Among(name, shells):
		return w.nestedShell(command, stdin, s)
	case Among(strings.ToLower(name), "pwsh powershell cmd"):
		return nil, w.nestedPowerShell(command, s)
	case name == "eval":
		s.exported = union(s.exported, command.Env)
		return w.code(join(args), command, s), true
	case name == "trap" && len(args) > 1:
		return w.code(args[0], command, s.fork()), true
	case name == "watch":
		return w.code(join(scanLeading(args, "-n --interval").Operands), command, child(command, nil, s)), true
	case name == "flock":
		rest := from(scanLeading(args, "-w -E --timeout").Operands, 1)
		if len(rest) > 1 && Among(rest[0].Text, "-c --command") {
			return w.code(rest[1], command, child(command, stdin, s)), true
		}
		return w.inner(command, rest, stdin, s)
	case name == "command":
		if options := scanLeading(args, ""); !options.Has("-v -V") {
			return w.inner(command, options.Operands, stdin, s)
		}
	case name == "env":
		return w.env(command, stdin, s)
	case name == "xargs":
		return w.xargs(command, stdin, s)
	case name == "find":
		w.findExec(command, s)
	case Among(name, "fd fdfind"):
		w.fdExec(command, s)
	default:
		return w.listedWrapper(command, stdin, s)
	}
	return nil, false
}

// listedWrapper is unwrap for the programs in wrappers.
func (w *walker) listedWrapper(command Command, stdin *Word, s *scope) (*Word, bool) {
	args := command.Words[1:]
	for _, known := range wrappers {
		if !Among(command.Name(), known.names) {
			continue
		}
		if known.subcommand != "" {
			if len(args) == 0 || args[0].Text != known.subcommand {
				continue
			}
			args = args[1:]
		}
		options := scanLeading(args, known.withValue)
		for _, dir := range options.Values(known.chdir) {
			command.Dir = w.folder(command.Dir, dir)
		}
		words := from(options.Operands, known.skip)
		if command.Name() == "sudo" {
			command.Env, words = takeAssignments(command.Env, words)
		}
		return w.inner(command, words, stdin, s)
	}
	return nil, false
}

func takeAssignments(env []string, words []Word) ([]string, []Word) {
	for len(words) > 0 && strings.Contains(words[0].Text, "=") {
		env, words = append(slices.Clip(env), words[0].Text), words[1:]
	}
	return env, words
}

// inner runs words on behalf of outer.
func (w *walker) inner(outer Command, words []Word, stdin *Word, s *scope) (*Word, bool) {
	if len(words) == 0 {
		return nil, false
	}
	if !Among(outer.Name(), "builtin command time") {
		s = s.fork()
		s.dirs = []string{outer.Dir}
	}
	command := Command{Words: words, Dir: outer.Dir, Env: outer.Env, Via: outer.Name()}
	isManager := func(known wrapper) bool { return known.manages && Among(outer.Name(), known.names) }
	command.Managed = slices.ContainsFunc(wrappers[:], isManager)
	command.Source = command.String()
	return w.run(command, stdin, s), true
}

func (w *walker) env(command Command, stdin *Word, s *scope) (*Word, bool) {
	options := scanLeading(command.Words[1:], "-u -C -S -a --unset --chdir --split-string --argv0")
	for _, dir := range options.Values("-C --chdir") {
		command.Dir = w.folder(command.Dir, dir)
	}
	if split := options.Values("-S --split-string"); len(split) > 0 {
		return w.code(join(append(split, options.Operands...)), command, child(command, stdin, s)), true
	}
	words := options.Operands
	if len(words) > 0 && words[0].Text == "-" {
		words = words[1:]
	}
	command.Env, words = takeAssignments(command.Env, words)
	return w.inner(command, words, stdin, s)
}

// child returns the scope of a new shell that command starts.
func child(command Command, stdin *Word, s *scope) *scope {
	inner := newScope(command.Dir)
	inner.exported, inner.stdin, inner.via = command.Env, stdin, command.Name()
	for _, pair := range command.Env {
		name, value, _ := strings.Cut(pair, "=")
		inner.vars[name] = Word{Text: value, Unknown: s.vars[name].Unknown || strings.Contains(value, "${")}
	}
	return inner
}

func (w *walker) nestedShell(command Command, stdin *Word, s *scope) (*Word, bool) {
	options := scanLeading(command.Words[1:], "-o -O --rcfile --init-file")
	inner := child(command, stdin, s)
	switch {
	case options.Has("-c") && len(options.Operands) > 0:
		inner.params = from(options.Operands, 2)
		return w.code(options.Operands[0], command, inner), true
	case stdin != nil && (len(options.Operands) == 0 || options.Has("-s")):
		inner.stdin = nil
		return w.code(*stdin, command, inner), true
	}
	return nil, false
}

// code visits text that is run as a script. An unknown part may hold any
// command, so an unknown command is listed for it.
func (w *walker) code(script Word, outer Command, s *scope) *Word {
	if script.Unknown {
		unknown := unknownCommand(outer.Source)
		unknown.Dir, unknown.Via = outer.Dir, outer.Name()
		w.commands = append(w.commands, unknown)
		if _, err := parse(script.Text); err != nil {
			return nil
		}
	}
	return w.script(script.Text, s)
}

func join(words []Word) Word {
	return Word{Text: strings.Join(Texts(words), " "), Unknown: anyUnknown(words)}
}

const xargsWithValue = "-a -d -E -I -J -L -n -P -s -i? --arg-file --delimiter --max-args --max-procs"

func (w *walker) xargs(command Command, stdin *Word, s *scope) (*Word, bool) {
	options := scanLeading(command.Words[1:], xargsWithValue)
	if len(options.Operands) == 0 {
		return nil, true
	}
	items := []Word{unknownVariable("input")}
	if stdin != nil && !options.Has("-a --arg-file") {
		items = nil
		for item := range strings.FieldsSeq(stdin.Text) {
			items = append(items, Word{Text: item, Unknown: stdin.Unknown || strings.ContainsAny(item, `'"\`)})
		}
	}
	if !options.Has("-I -J -i --replace") {
		return w.inner(command, slices.Concat(options.Operands, items), nil, s)
	}
	marker := append(options.Values("-I -J -i --replace"), Word{Text: "{}"})[0]
	for _, item := range items {
		w.inner(command, replace(options.Operands, marker.Text, item), nil, s)
	}
	return nil, true
}

func replace(words []Word, marker string, with Word) []Word {
	out := slices.Clone(words)
	for i, word := range out {
		if strings.Contains(word.Text, marker) {
			out[i] = Word{Text: strings.ReplaceAll(word.Text, marker, with.Text), Unknown: word.Unknown || with.Unknown}
		}
	}
	return out
}

// findStarts splits find's arguments into its folders and its expression.
func findStarts(args []Word) (starts, expression []Word) {
	for len(args) > 0 && Among(args[0].Text, "-H -L -P -E") {
		args = args[1:]
	}
	end := slices.IndexFunc(args, func(w Word) bool { return strings.HasPrefix(w.Text, "-") || Among(w.Text, "( !") })
	if end < 0 {
		end = len(args)
	}
	if end == 0 {
		return []Word{{Text: "."}}, args
	}
	return args[:end], args[end:]
}

// findResults returns words that stand for the paths that find reports. Without a
// test such as -name that is everything, so they are the start folders themselves.
func findResults(args []Word) []Word {
	starts, expression := findStarts(args)
	for _, word := range expression {
		if Among(word.Text, "-delete -exec -execdir -print -print0") {
			break
		}
		if !Among(word.Text, "-type f -depth -mindepth 1") {
			found := make([]Word, len(starts))
			for i, start := range starts {
				found[i] = Word{Text: start.Text + foundSuffix, Unknown: true}
			}
			return found
		}
	}
	return starts
}

func (w *walker) findExec(command Command, s *scope) {
	args := command.Words[1:]
	for i, word := range args {
		if !Among(word.Text, "-exec -execdir -ok -okdir") {
			continue
		}
		words := args[i+1:]
		if end := slices.IndexFunc(words, func(w Word) bool { return Among(w.Text, "; +") }); end >= 0 {
			words = words[:end]
		}
		for _, found := range findResults(args) {
			w.inner(command, replace(words, "{}", found), nil, s)
		}
	}
}
