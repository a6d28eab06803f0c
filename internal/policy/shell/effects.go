package shell

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// An effect says what a program does to the files that its arguments name.
type effect struct {
	names     string
	op        Op     // on the operands; empty if they are not files
	withValue string // options that take a value
	skip      int    // leading operands that are not files
	unless    string // options that replace those leading operands
	recursive string // options that make op reach into folders; "always" if none is needed
	inPlace   string // options that turn op into Write
	check     string // options that turn op into Read
	output    string // options whose value is written
	input     string // options whose value is read
	keeps     string // options with which a Write keeps the content; "always" if none is needed
	oneDash   bool   // its options are whole words after one dash: see scanWords
}

var effects = [...]effect{
	{names: "rm", op: Delete, recursive: "-r -R --recursive"},
	{names: "rimraf trash", op: Delete, recursive: "always"},
	{names: "rmdir unlink", op: Delete},
	{names: "shred", op: Delete, withValue: "-n -s"},
	{names: "tee sponge", op: Write, keeps: "-a --append"},
	{names: "dos2unix unix2dos ed ex vi vim nvim nano emacs", op: Write, withValue: "-c"},
	{names: "touch", op: Write, withValue: "-d -r -t --date --reference", keeps: "always"},
	{names: "mkdir mkfifo", op: Write, withValue: "-m --mode"},
	{names: "truncate", op: Write, withValue: "-s -r --size --reference"},
	{names: "chown chgrp", op: Write, skip: 1, unless: "--reference", keeps: "always"}, // git tracks no owner, so -R is harmless
	{names: "gzip gunzip bzip2 bunzip2 xz unxz", op: Write, check: "-c -l -t --stdout --list --test"},
	{names: "sed gsed", op: Read, withValue: "-e -f -l -i? --expression --file", skip: 1, unless: "-e -f --expression --file",
		inPlace: "-i --in-place", input: "-f --file"},
	{names: "perl ruby", op: Read, withValue: "-e -E -I -M? -m? -r? -F? -V? -C? -i?", inPlace: "-i"},
	{names: "awk gawk mawk", op: Read, withValue: "-F -v -f -i", skip: 1, unless: "-f", inPlace: "-i", input: "-f"},
	{names: "jq yq", op: Read, withValue: "-o -p", skip: 1, inPlace: "-i --inplace"},
	{names: "grep egrep fgrep", op: Read, skip: 1, unless: "-e -f --regexp --file", input: "-f --file",
		withValue: `-e -f -m -A -B -C -d -D --regexp --file --include --exclude --exclude-dir --max-count --context
			--after-context --before-context`,
		recursive: "-r -R --recursive --dereference-recursive"},
	{names: "rg", op: Read, skip: 1, unless: "-e -f --regexp --file --files", recursive: "always", input: "-f --file",
		withValue: `-e -f -g -m -r -t -T -A -B -C -M -d -j -E --regexp --file --glob --iglob --type --type-not --type-add
			--max-count --max-depth --maxdepth --max-columns --max-filesize --context --after-context --before-context
			--color --colors --sort --sortr --replace --threads --encoding --ignore-file --engine`},
	{names: "ag", op: Read, skip: 1, unless: "-g", recursive: "always",
		withValue: "-g -G -m -p -A -B -C? --file-search-regex --ignore --ignore-dir --depth --max-count --pager"},
	{names: "ack", op: Read, skip: 1, unless: "-f -g --match", recursive: "always",
		withValue: "-g -m -t -T -A -B -C? --match --type --ignore-dir --ignore-directory --ignore-file --max-count"},
	{names: "iconv", op: Read, withValue: "-f -t -o --output", output: "-o --output"},
	{names: "batcat zcat pr fmt expand shuf sdiff", op: Read},
	{names: "openssl", withValue: "-in -out", input: "-in", output: "-out", oneDash: true},
	{names: "head tail", op: Read, withValue: "-n -c --lines --bytes"},
	{names: "cut", op: Read, withValue: "-b -c -d -f"},
	{names: "sort", op: Read, withValue: "-k -o -t -S -T --output", output: "-o --output"},
	{names: "diff", op: Read, withValue: "-U -x --exclude", recursive: "-r --recursive"},
	{names: "cat tac nl wc less more bat od xxd hexdump strings base64 cmp comm paste join fold rev column uniq", op: Read},
	{names: "md5sum sha1sum sha256sum shasum cksum source .", op: Read},
	{names: "gofmt gofumpt goimports shfmt", op: Read, withValue: "-r -i -ln -local", inPlace: "-w --write", oneDash: true},
	{names: "prettier eslint", op: Read, withValue: "-c --config --ignore-path", inPlace: "-w --write --fix"},
	{names: "clang-format", op: Read, withValue: "-style --style", inPlace: "-i", oneDash: true},
	{names: "black isort rustfmt", op: Write, withValue: "-l --config --exclude", check: "--check --check-only --diff"},
	{names: "go", withValue: "-o", output: "-o", oneDash: true},
	{names: "curl", withValue: "-o -T -H -d -X -u -A -w -e -b -c -F -m -x -r -D -E -K -U --output --upload-file " +
		curlFields,
		output: "-o --output", input: "-T --upload-file"},
	{names: "wget", withValue: "-O -P -o -e -t -T -U -A -R -D -l -n --output-document --directory-prefix",
		output: "-O -P -o --output-document --directory-prefix"},
	{names: "unzip", withValue: "-d", output: "-d"},
	{names: "cc c++ gcc g++ clang clang++ rustc", withValue: "-o+", output: "-o", oneDash: true},
	{names: "pandoc", withValue: "-o -f -t -V -M -c", output: "-o"},
}

func effectOf(program string) (effect, bool) {
	for _, known := range effects {
		if Among(program, known.names) {
			return known, true
		}
	}
	return effect{}, false
}

func (e effect) scan(args []Word) Arguments {
	if e.oneDash {
		return scanWords(args, e.withValue)
	}
	return Scan(args, e.withValue)
}

// files returns the operands that name files.
func (e effect) files(options Arguments) []Word {
	operands := options.Operands
	// BSD's sed takes -i '', while the empty pattern of grep is an operand.
	if len(operands) > 0 && operands[0].Text == "" && options.Has(e.inPlace) {
		operands = operands[1:]
	}
	if options.Has(e.unless) {
		return operands
	}
	return from(operands, e.skip)
}

// effects returns the paths that a program uses because of its arguments.
func (w *walker) effects(command Command) []Access {
	args, dir := command.Words[1:], command.Dir
	switch name := command.Name(); name {
	case "cp", "mv", "ln", "install", "rsync":
		return w.transfer(name, args, dir)
	case "git":
		return w.gitEffects(command)
	case "tar":
		return w.tar(args, dir)
	case "chmod": // a mode such as -x looks like an option
		isOption := func(w Word) bool { return Among(w.Text, "-R -v -f -c --recursive --") }
		operands := slices.DeleteFunc(slices.Clone(args), isOption)
		descends := Scan(args, "").Has("-R --recursive") && len(operands) > 0 && !onlyOpensUp(operands[0].Text)
		return keeping(true, w.tree(descends, Write, dir, from(operands, 1)...))
	case "zip": // every word after -x is a pattern to leave out
		taken := args[:slices.Index(append(Texts(args), "-x"), "-x")]
		return w.access(Read, dir, from(Scan(taken, "").Operands, 1)...)
	case "xargs":
		return w.access(Read, dir, scanLeading(args, xargsWithValue).Values("-a --arg-file")...)
	case "dd":
		return slices.Concat(w.access(Read, dir, prefixed(args, "if=")...), w.access(Write, dir, prefixed(args, "of=")...))
	case "time":
		return w.access(Write, dir, scanLeading(args, "-f -o --format --output").Values("-o --output")...)
	case "find":
		return w.tree(true, Delete, dir, findDeletes(args)...)
	case "patch":
		options := Scan(args, "-p -i -o -d --input --output --directory")
		for _, folder := range options.Values("-d --directory") {
			dir = w.folder(dir, folder)
		}
		if options.Has("--dry-run") {
			return nil
		}
		named := options.Operands[:min(1, len(options.Operands))]
		inDiff := diffTargets(command, w.access(Read, dir, options.Values("-i --input")...))
		return w.access(Write, dir, slices.Concat(named, options.Values("-o --output"), inDiff)...)
	case "ruff", "terraform", "tofu":
		return w.access(Write, dir, reformatted(args)...)
	case "apply_patch", "applypatch":
		return w.access(Write, dir, patchTargets(command)...)
	}
	paths := w.access(Read, dir, slices.Concat(openedByCode(command), sentByCurl(command))...)
	if known, ok := effectOf(command.Name()); ok {
		paths = append(paths, w.apply(known, command)...)
	}
	return paths
}

// onlyOpensUp reports whether a mode such as u+rwX takes nothing away, and changes nothing that git tracks.
func onlyOpensUp(mode string) bool { return strings.Trim(mode, "ugoa+rwX,") == "" }

// curlFields are the options of curl whose value may be @FILE or NAME=@FILE.
const curlFields = "--data --data-binary --data-urlencode --json --form"

func sentByCurl(command Command) (files []Word) {
	if command.Name() != "curl" {
		return nil
	}
	for _, field := range scanFor(command).named("-d -F " + curlFields) {
		if name, file, found := strings.Cut(field.Value.Text, "@"); found && (name == "" || strings.HasSuffix(name, "=")) {
			files = append(files, Word{file, field.Value.Unknown})
		}
	}
	return files
}

func (w *walker) apply(known effect, command Command) []Access {
	options, dir := known.scan(command.Words[1:]), command.Dir
	inputs, outputs := options.Values(known.input), options.Values(known.output)
	paths := slices.Concat(w.access(Read, dir, inputs...), w.access(Write, dir, outputs...))
	op, operands := known.op, known.files(options)
	switch {
	case op == "":
		return paths
	case options.Has(known.inPlace):
		op = Write
	case options.Has(known.check):
		op = Read
	}
	descends := known.recursive == "always" || options.Has(known.recursive) ||
		slices.Contains(options.Options, Option{"-d", Word{Text: "recurse"}})
	if descends && op == Read && len(operands) == 0 {
		operands = []Word{{Text: "."}}
	}
	used := keeping(known.keeps == "always" || options.Has(known.keeps), w.tree(descends, op, dir, operands...))
	if command.Name() == "mkdir" {
		used = w.makeFolders(used)
	}
	return append(paths, used...)
}

// makeFolders notes new folders for later commands, and drops those that exist.
func (w *walker) makeFolders(folders []Access) []Access {
	folders = slices.DeleteFunc(folders, func(a Access) bool { return w.isDir(a.Path) })
	for _, folder := range folders {
		for path := folder.Path; path != filepath.Dir(path); path = filepath.Dir(path) {
			w.made[path] = true
		}
	}
	return folders
}

// reformatted returns what a program's formatting subcommand is told to rewrite.
func reformatted(args []Word) []Word {
	options := Scan(args, "--config --select --ignore --exclude --extend-exclude --line-length")
	rewrites := len(options.Operands) > 0 && (Among(options.Operands[0].Text, "format fmt") || options.Has("--fix"))
	if !rewrites || slices.ContainsFunc(args, func(w Word) bool { return Among(w.Text, "--check --diff -check -write=false") }) {
		return nil
	}
	return options.Operands[1:]
}

func findDeletes(args []Word) []Word {
	if slices.Contains(Texts(args), "-delete") {
		return findResults(args)
	}
	return nil
}

func prefixed(words []Word, prefix string) []Word {
	var out []Word
	for _, word := range words {
		if rest, ok := strings.CutPrefix(word.Text, prefix); ok {
			out = append(out, Word{Text: rest, Unknown: word.Unknown})
		}
	}
	return out
}

func (w *walker) tar(args []Word, dir string) []Access {
	if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") { // tar xzf FILE
		args = append([]Word{{Text: "-" + args[0].Text}}, args[1:]...)
	}
	options := Scan(args, "-f -C --file --directory --exclude")
	switch {
	case options.Has("-x --extract"):
		return w.access(Write, dir, options.Values("-C --directory")...)
	case options.Has("-c -r -u --create --append --update"):
		return slices.Concat(w.tree(true, Read, dir, options.Operands...), w.access(Write, dir, options.Values("-f --file")...))
	}
	return nil
}

// transfer describes the programs that take sources and a destination.
func (w *walker) transfer(name string, args []Word, dir string) []Access {
	withValue := "-t -S --target-directory --suffix"
	switch name {
	case "install":
		withValue += " -m -o -g --mode --owner --group"
	case "rsync":
		withValue = "-e -f --exclude --include --filter --exclude-from"
	}
	options := Scan(args, withValue)
	sources, targets := options.Operands, options.Values("-t --target-directory")
	switch {
	case name == "install" && options.Has("-d --directory"):
		return w.makeFolders(w.access(Write, dir, sources...))
	case name == "rsync" && options.Has("-n --dry-run"), len(sources) == 0:
		return nil
	case len(targets) > 0:
	case len(sources) == 1:
		targets = []Word{{Text: "."}}
	default:
		sources, targets = sources[:len(sources)-1], sources[len(sources)-1:]
	}
	symbolic := name == "ln" && options.Has("-s --symbolic")
	var paths []Access
	for _, source := range sources {
		var origin []Access
		switch {
		case name == "mv":
			origin = w.tree(true, Move, dir, source)
		case name == "ln" && !symbolic, name == "cp" && options.Has("-l --link"):
			origin = w.access(Write, dir, source) // writing to a hard link changes the source
		case !symbolic:
			origin = w.tree(true, Read, dir, source)
		}
		paths = append(paths, origin...)
		namesContents := strings.HasSuffix(source.Text, "/.") || name == "rsync" && strings.HasSuffix(source.Text, "/")
		contentsOnly := namesContents || options.Has("-T --no-target-directory")
		for _, target := range w.access(Write, dir, targets[0]) {
			if !contentsOnly && (w.isDir(target.Path) || strings.HasSuffix(targets[0].Text, "/")) {
				target.Path = filepath.Join(target.Path, filepath.Base(source.Text))
				target.Unknown = target.Unknown || source.Unknown
			}
			if symbolic && !source.Unknown {
				w.links[target.Path] = Join(filepath.Dir(target.Path), source.Text)
			}
			target.Keeps = options.hasExactly("-n --no-clobber --ignore-existing")
			target.Tree = name == "rsync" && options.Has("--delete")
			paths = append(paths, target)
			if len(origin) > 0 && !origin[0].Unknown {
				paths = append(paths, w.copiesBelow(origin[0].Path, target)...)
			}
		}
	}
	return paths
}

// maxCopies bounds the files listed for a copied folder.
const maxCopies = 500

// copiesBelow lists the files that copying a folder's contents writes.
func (w *walker) copiesBelow(source string, target Access) []Access {
	var paths []Access
	_ = filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		if w.entries++; len(paths) == maxCopies || w.entries > maxEntries {
			return fs.SkipAll
		}
		if err == nil && path != source && !entry.IsDir() {
			copied := filepath.Join(target.Path, path[len(source):])
			paths = append(paths, Access{Op: Write, Path: copied, Unknown: target.Unknown})
		}
		return nil
	})
	return paths
}
