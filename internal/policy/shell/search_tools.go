package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// This file describes ag, ack and fd, by the options with which ripgrep would reach the same files.

// likeRipgrep returns such a search. Spell gives the program's own options for leaving out a name.
func likeRipgrep(command Command, root string, same []Option, spell func(Name) []string) Search {
	search := ripgrep(command, Arguments{Options: same}, root)
	search.leaveOut = inserting(command.Words, 1, spell)
	return search
}

// renamed returns the options with some names, under another name and with a prefix on each value.
func renamed(options Arguments, names, name, prefix string) (out []Option) {
	for _, option := range options.named(names) {
		out = append(out, Option{name, Word{Text: prefix + option.Value.Text}})
	}
	return out
}

// typeFlags are the commoner options by which ag and ack search one type of file.
const typeFlags = `--cc --cpp --csharp --css --go --html --java --js --json --kotlin --markdown --perl --php --python --ruby
	--rust --shell --sql --swift --toml --ts --xml --yaml`

func fileTypes(options Arguments) (types []Option) {
	for _, flag := range options.named(typeFlags) {
		types = append(types, Option{"-t", Word{Text: flag.Name[len("--"):]}})
	}
	return types
}

func ag(command Command, options Arguments, root string) Search {
	same := slices.Concat(fileTypes(options), renamed(options, "--hidden -u --unrestricted", "--hidden", ""),
		renamed(options, "-u --unrestricted -U --skip-vcs-ignores -a --all-types -t --all-text", "--no-ignore", ""),
		renamed(options, "--depth", "--max-depth", ""))
	if !options.hasExactly("-u --unrestricted") { // which overrides --ignore too
		same = append(same, renamed(options, "--ignore --ignore-dir", "-g", "!")...)
	}
	if i := slices.IndexFunc(command.Words, func(w Word) bool { return Among(w.Text, "-u --unrestricted") }); i >= 0 {
		command.Words = slices.Replace(slices.Clone(command.Words), i, i+1, Word{Text: "--hidden"}, Word{Text: "-U"})
	}
	search := likeRipgrep(command, root, same, func(name Name) []string { return []string{"--ignore", name.Glob} })
	for _, filter := range options.named("-G --file-search-regex") {
		if pattern := compilePattern(filter.Value.Text, false); pattern != nil {
			search = search.only(func(entry Entry) bool { return pattern.MatchString(entry.Path) })
		}
	}
	return search
}

func ack(command Command, options Arguments, root string) Search {
	same := slices.Concat([]Option{{Name: "--hidden"}, {Name: "--no-ignore"}}, fileTypes(options),
		renamed(options, "-t --type", "-t", ""), renamed(options, "--ignore-dir --ignore-directory", "-g", "!"))
	search := likeRipgrep(command, root, same, func(name Name) []string {
		if name.Folder {
			return []string{"--ignore-dir=" + name.Glob}
		}
		pattern := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(name.Glob))
		return []string{"--ignore-file=match:^" + pattern + "$"}
	})
	for _, filter := range options.named("--ignore-file") {
		kind, value, _ := strings.Cut(filter.Value.Text, ":")
		pattern := compilePattern(strings.Trim(value, "/"), false)
		search = search.only(func(entry Entry) bool {
			switch kind {
			case "is":
				return entry.name() != value
			case "ext":
				return !slices.Contains(strings.Split(value, ","), strings.TrimPrefix(path.Ext(entry.Path), "."))
			}
			return kind != "match" || pattern == nil || !pattern.MatchString(entry.name())
		})
	}
	return search
}

// fdParts splits fd's arguments into its own, and the command that it runs on each result.
func fdParts(args []Word) (options Arguments, runs []Word) {
	for i, word := range args {
		inCluster := IsOption(word.Text) && Among(strings.TrimLeft(word.Text[1:], "HIuaiLpgFs"), "x X")
		if inCluster || Among(word.Text, "--exec --exec-batch") {
			end := slices.Index(append(Texts(args), ";")[i:], ";") + i
			args, runs = slices.Concat(args[:i+1], from(args, end+1)), args[i+1:end]
			break
		}
	}
	return Scan(args, `-e -E -t -d -S -c -j -o --extension --exclude --type --max-depth --min-depth --size --color --threads
		--owner --changed-within --changed-before --search-path --max-results`), runs
}

// fd describes what fd lists.
func (w *walker) fd(command Command) (searches []Search) {
	options, _ := fdParts(command.Words[1:])
	same := slices.Concat(renamed(options, "-H --hidden -u --unrestricted", "--hidden", ""),
		renamed(options, "-I --no-ignore --no-ignore-vcs -u --unrestricted", "--no-ignore", ""),
		renamed(options, "-d --max-depth", "-d", ""), renamed(options, "-E --exclude", "-g", "!"))
	starts := slices.Concat(from(options.Operands, 1), options.Values("--search-path"))
	if len(starts) == 0 {
		starts = []Word{{Text: "."}}
	}
	keeps := fdFilter(options)
	for _, start := range starts {
		if root := w.folder(command.Dir, start); root != "" {
			search := likeRipgrep(command, root, same, func(name Name) []string { return []string{"-E", name.Glob} })
			searches = append(searches, search.only(keeps))
		}
	}
	return searches
}

// fdFilter returns fd's test of a file's type, extension and name.
func fdFilter(options Arguments) func(Entry) bool {
	written := append(Texts(options.Operands), "")[0]
	expression, anyCase := written, options.hasExactly("-i --ignore-case") || written == strings.ToLower(written)
	if options.hasExactly("-F --fixed-strings") {
		expression = regexp.QuoteMeta(written)
	}
	pattern := compilePattern(expression, anyCase)
	types, extensions := Texts(options.Values("-t --type")), Texts(options.Values("-e --extension"))
	return func(entry Entry) bool {
		hasExtension := func(ending string) bool { return strings.HasSuffix(entry.Path, "."+strings.TrimPrefix(ending, ".")) }
		name := entry.name()
		if options.hasExactly("-p --full-path") {
			name = "/" + entry.Path
		}
		switch {
		case len(types) > 0 && !slices.Contains(types, "f") && !slices.Contains(types, "file"),
			len(extensions) > 0 && !slices.ContainsFunc(extensions, hasExtension):
			return false
		case options.hasExactly("-g --glob"):
			return fnmatch(written, name)
		}
		return pattern == nil || pattern.MatchString(name)
	}
}

func (w *walker) fdExec(command Command, s *scope) {
	_, words := fdParts(command.Words[1:])
	if len(words) == 0 {
		return
	}
	if !slices.ContainsFunc(words, func(w Word) bool { return strings.Contains(w.Text, "{") }) {
		words = append(slices.Clip(words), Word{Text: "{}"})
	}
	results := w.noteListed(w.fd(command), command.Dir)
	if len(results) == 0 {
		results = []Word{unknownVariable("input")}
	}
	for _, found := range results {
		w.inner(command, replace(words, "{}", found), nil, s)
	}
}
