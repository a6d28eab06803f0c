package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// plainReaders cannot be made to write or to run a program by any argument.
const plainReaders = `: basename break cat cd cksum cmp column comm continue cut df diff dirname dirs du echo egrep exit
	expand expr false fgrep fold grep head hexdump id join jq ls md5sum nl nproc od paste popd printenv ps pushd pwd readlink
	realpath return rev seq sha1sum sha256sum shasum shift sleep stat strings tac tail tr true type uname wait wc which whoami`

// isReader reports whether the program, with these arguments, only reads.
func isReader(command Command) bool {
	name, args := command.Name(), command.Words[1:]
	switch {
	case !isSystemProgram(command.Words[0]):
		return false
	case Among(name, plainReaders):
		return true
	case Among(name, "test [ read set unset"):
		return !slices.ContainsFunc(Texts(args), hidesCommand)
	case name == "printf":
		return len(args) > 0 && !args[0].Unknown && !strings.HasPrefix(args[0].Text, "-v")
	case slices.ContainsFunc(args, mayBeOption):
		return false
	}
	options := Scan(args, "")
	switch name {
	case "git":
		git, _ := command.Git()
		return git.onlyReads()
	case "gh":
		return ghOnlyReads(args)
	case "yq":
		return !Scan(args, "-o -p").Has("-i -s --inplace --in-place --split-exp")
	case "find":
		const writing = "-delete -fls -fprint -fprint0 -fprintf"
		return !slices.ContainsFunc(args, func(w Word) bool { return Among(w.Text, writing) })
	case "sed", "gsed":
		return sedOnlyPrints(args)
	case "awk", "gawk", "mawk":
		return awkOnlyPrints(args)
	case "ag", "ack":
		return !options.Has("--pager --ackrc --output")
	case "rg":
		return !options.Has("--pre --hostname-bin")
	case "fd", "fdfind":
		return !Scan(args, "-e -E -t -d").Has("-x -X --exec --exec-batch")
	case "sort", "tree", "base64":
		return !options.Has("-o --output --compress-program") && (name != "tree" || !options.Has("-R"))
	case "uniq", "xxd": // a second operand is the output
		return len(Scan(args, "-f -s -w -l -c -g").Operands) < 2
	case "file":
		return !options.Has("-C --compile")
	case "date":
		return !Scan(args, "-I? -d -f -r").Has("-s --set")
	case "command":
		return options.Has("-v -V")
	case "env", "hostname":
		return len(args) == 0
	}
	return false
}

// mayBeOption reports whether a word could turn into an option at run time.
// A path from find cannot, since it starts with the folder that find was given,
// nor can a name that git prints.
func mayBeOption(word Word) bool {
	onlyNames := strings.Contains(word.Text, unknownName) && !strings.Contains(strings.ReplaceAll(word.Text, unknownName, ""), "${")
	return word.Unknown && !strings.HasSuffix(word.Text, foundSuffix) && !onlyNames
}

// ghOnlyReads knows the commands of GitHub's program that only ask and print.
func ghOnlyReads(args []Word) bool {
	options := Scan(args, "-R -X -H -q -t --repo --method --header --jq --template")
	operands := append(Texts(options.Operands), "", "")
	switch {
	case options.hasExactly("-w --web") && operands[0] != "run": // there -w names a workflow
		return false
	case operands[0] == "api": // a field makes the request a POST
		isGet := func(method Word) bool { return strings.EqualFold(method.Text, "GET") }
		methods := options.Values("-X --method")
		return len(methods) == 1 && isGet(methods[0]) || len(methods) == 0 && !options.Has("-f -F --field --raw-field --input")
	}
	return Among(operands[0], "search status") || !options.hasExactly("--web") &&
		Among(operands[0], "pr issue run repo release workflow label") && Among(operands[1], "view list diff status checks")
}

// isSystemProgram tells cat and /bin/cat from a ./cat that could be anything.
func isSystemProgram(program Word) bool {
	return !program.Unknown && (!strings.ContainsAny(program.Text, `/\`) || Among(path.Dir(program.Text), "/bin /usr/bin"))
}

// changesWhatRuns reports whether a NAME=value pair may change what gets run. So
// many variables can (PATH, LD_PRELOAD, GIT_*) that it lists the harmless ones.
func changesWhatRuns(pair string) bool {
	name, value, _ := strings.Cut(pair, "=")
	harmless := strings.HasPrefix(name, "LC_") || Among(name, "LANG TZ TERM COLUMNS NO_COLOR IFS CI") ||
		Among(name, "PAGER GIT_PAGER") && (value == "cat" || value == "")
	return !harmless || hidesCommand(value)
}

// hidesCommand spots a[$(command)], which bash runs when text is used as a
// number or as a variable's name.
func hidesCommand(text string) bool {
	_, subscript, _ := strings.Cut(text, "[")
	return strings.Contains(subscript, "$(") || strings.Contains(subscript, "`")
}

// printingSedScript matches scripts made only of addresses, p, d, q and s///
// without its w and e flags.
var printingSedScript = sync.OnceValue(func() *regexp.Regexp {
	const address = `(?:\d+(?:~\d+)?|\$|\+\d+|/(?:\\.|[^/\\\n])*/I?)`
	var forms []string
	for _, d := range []string{"/", `\|`, "#"} {
		forms = append(forms, `s`+d+`(?:(?:\\.|[^`+d+`\\\n])*`+d+`){2}[gpiI\d]*`)
	}
	const lines = `(?:` + address + `(?:,` + address + `)?)?`
	action := `(?:[pdqQl=nN}]|` + strings.Join(forms, "|") + `)\s*\}?\s*(?:;|\n|$)`
	return regexp.MustCompile(`^(?:\s*` + lines + `\s*!?\s*(?:\{|` + action + `))*\s*$`)
})

func sedOnlyPrints(args []Word) bool {
	options := Scan(args, "-e -l -i? --expression")
	scripts := options.Values("-e --expression")
	if len(scripts) == 0 {
		scripts = options.Operands[:min(1, len(options.Operands))]
	}
	return !options.Has("-i -I -f --in-place --file") && !slices.ContainsFunc(scripts, func(script Word) bool {
		return strings.Trim(script.Text, "0123456789,$p;") != "" && !printingSedScript().MatchString(script.Text)
	})
}

func awkOnlyPrints(args []Word) bool {
	options := scanLeading(args, "-F -v")
	if len(options.Operands) == 0 || !options.only("-F -v") {
		return false
	}
	script := options.Operands[0].Text
	_, afterPrint, _ := strings.Cut(script, "print")
	uses := func(word string) bool { return strings.Contains(script, word) }
	return !strings.ContainsAny(afterPrint, ">|") && !slices.ContainsFunc([]string{"system", "getline", "@"}, uses)
}
