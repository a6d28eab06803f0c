package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A cmdlet says what one of PowerShell's own commands does to files. Names are
// in lower case, each followed by its aliases.
type cmdlet struct {
	names string
	op    Op // on its paths; empty if it has none
	// like is the POSIX program, such as cp, that treats a source and a destination
	// as this cmdlet does.
	like string
	// positions are the parameters that unnamed arguments go to, in order.
	positions string
}

var cmdlets = [...]cmdlet{
	{names: "remove-item ri rm rmdir rd del erase", op: Delete, positions: "path path"},
	{names: "set-content add-content ac clear-content clc set-itemproperty", op: Write, positions: "path value"},
	{names: "out-file tee-object tee export-csv export-clixml", op: Write, positions: "path"},
	{names: "new-item ni mkdir md", op: Write, positions: "path"},
	{names: "copy-item cpi copy cp xcopy", op: Read, like: "cp", positions: "path destination"},
	{names: "move-item mi move mv", op: Move, like: "mv", positions: "path destination"},
	{names: "rename-item rni ren", op: Move, positions: "path newname"},
	{names: "expand-archive compress-archive", op: Read, positions: "path outfile"},
	{names: "invoke-webrequest iwr invoke-restmethod irm", positions: "uri"},
	{names: "get-content gc cat type get-filehash import-csv", op: Read, positions: "path"},
	{names: "select-string sls", op: Read, positions: "pattern path"},
	{names: psListers, positions: "path filter"},
	{names: "set-location sl cd chdir push-location pushd pop-location popd join-path", positions: "path childpath"},
	{names: "write-output write echo", positions: "value"},
	{names: `test-path split-path get-location gl pwd get-command gcm get-date get-process get-member gm write-host write-error
		write-warning out-null out-string out-host select-object select where-object where ? foreach-object % sort-object sort
		group-object measure-object measure compare-object format-table ft format-list fl
convertto-json convertfrom-json start-sleep sleep`},
}

const (
	psListers = "get-childitem gci ls dir get-item gi resolve-path"
	// psActive are the cmdlets above that do more than read, even with no path.
	psActive   = "invoke-webrequest iwr invoke-restmethod irm"
	psKeywords = `if elseif else foreach for while do until switch default try catch finally function filter param
		begin process end break continue exit`
	// psWithValue are the parameters that take a value, likeliest first, since any
	// prefix of a name will do.
	psWithValue = `path literalpath filepath destination destinationpath value inputobject name newname itemtype type encoding
		filter include exclude pattern outfile uri target erroraction ea totalcount tail head depth context childpath`
	// psPlainMethods only work on text.
	psPlainMethods = `trim trimstart trimend split substring replace contains startswith endswith tolower toupper tostring
		indexof join isnullorempty isnullorwhitespace round`
)

// psBlock is the word that stands for { }, whose statements are visited anyway.
var psBlock = Word{Text: "${script block}", Unknown: true}

// psRun records a statement, and returns what it sends down the pipeline.
func (w *walker) psRun(statement psStatement, piped *Word, s *scope) *Word {
	words := statement.words
	if !isAssignment(words) {
		return w.psCall(words, statement.redirects, piped, s)
	}
	name := strings.TrimPrefix(words[0].Text, "$")
	value := unknownVariable(name)
	if output := w.psCall(words[2:], statement.redirects, nil, s); output != nil && words[1].Text == "=" {
		value = *output
	}
	if strings.HasPrefix(strings.ToLower(name), "env:") {
		s.exported = union(s.exported, []string{strings.ToUpper(name[len("env:"):]) + "=" + value.Text})
	}
	if strings.HasPrefix(words[0].Text, "$") {
		s.remember(strings.ToLower(name), value)
	}
	return nil
}

func (w *walker) psCall(words []psWord, redirects []Word, piped *Word, s *scope) *Word {
	command := Command{Dir: s.dirs[0], Env: slices.Clone(s.exported), Via: s.via}
	command.Paths = w.access(Write, command.Dir, w.psPaths(command.Dir, redirects)...)
	if len(words) > 0 && words[0].bare && Among(strings.ToLower(words[0].Text), "return throw") {
		words = words[1:]
	}
	words = asPowerShell(words)
	called := len(words) > 1 && words[0].bare && Among(words[0].Text, "& .")
	if called {
		words = words[1:]
	}
	if len(words) == 0 || !called && isExpression(words[0]) || words[0].Word == psBlock {
		command.Builtin, command.Reader = true, true
		var value *Word
		if len(words) == 1 {
			value, command.Stdin = &words[0].Word, words[0].Text
		}
		w.commands = append(w.commands, command)
		return value
	}
	for _, word := range words {
		command.Words = append(command.Words, word.Word)
	}
	command.Words[0].Text = strings.ReplaceAll(command.Words[0].Text, `\`, "/")
	command.Source = command.String()
	name := strings.ToLower(words[0].Text)
	if i := slices.IndexFunc(cmdlets[:], func(c cmdlet) bool { return Among(name, c.names) }); i >= 0 {
		return w.cmdlet(cmdlets[i], command, psParameters(words[1:], cmdlets[i].positions), piped, s)
	}
	if Among(name, "invoke-expression iex") && len(words) == 2 && !words[1].Unknown {
		w.powerShell(words[1].Text, s)
	}
	// Windows finds a program in any letter case, and npm as npm.cmd.
	if !strings.ContainsAny(name, `/\-`) {
		command.Words[0].Text = strings.TrimSuffix(name, ".cmd")
	}
	return w.run(command, piped, s)
}

// isExpression reports whether a statement that starts with word runs no command.
func isExpression(word psWord) bool {
	isNumber := strings.Trim(word.Text, "0123456789.") == ""
	return !word.bare || isNumber || word.Text[0] == '-' || Among(strings.ToLower(word.Text), psKeywords)
}

// psParameters sorts a cmdlet's arguments by parameter. A switch has one empty value.
func psParameters(words []psWord, positions string) map[string][]Word {
	synonyms := map[string]string{
		"literalpath": "path", "filepath": "path", "inputobject": "value", "destinationpath": "outfile", "type": "itemtype",
	}
	given, withValue := map[string][]Word{}, strings.Fields(psWithValue)
	var unnamed []psWord
	for name, i := "", 0; i < len(words); i++ {
		switch word := words[i]; {
		case word.listed && name != "":
			given[name] = append(given[name], word.Word)
		case !word.bare || !strings.HasPrefix(word.Text, "-"):
			name, unnamed = "", append(unnamed, word)
		default:
			typed, value, attached := strings.Cut(word.Text[1:], ":")
			name, word.Text = strings.ToLower(typed), value
			abbreviates := func(full string) bool { return len(name) > 1 && name != "file" && strings.HasPrefix(full, name) }
			if full := slices.IndexFunc(withValue, abbreviates); full >= 0 {
				if name = withValue[full]; !attached && i+1 < len(words) {
					i, word = i+1, words[i+1]
				}
			}
			if synonym, ok := synonyms[name]; ok {
				name = synonym
			}
			given[name] = append(given[name], word.Word)
		}
	}
	open := slices.DeleteFunc(strings.Fields(positions), func(name string) bool { return given[name] != nil })
	for i, word := range unnamed {
		if i > 0 && !word.listed && len(open) > 0 {
			open = open[1:]
		}
		if len(open) > 0 {
			given[open[0]] = append(given[open[0]], word.Word)
		}
	}
	return given
}

// psPaths turns backslashes into slashes, and expands ~ and wildcards.
func (w *walker) psPaths(dir string, words []Word) (paths []Word) {
	for _, word := range words {
		word.Text = strings.ReplaceAll(word.Text, `\`, "/")
		if word.Unknown || !strings.ContainsAny(word.Text, "*?~") {
			paths = append(paths, word)
			continue
		}
		pattern := &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: word.Text}}}
		paths = append(paths, w.fields([]*syntax.Word{pattern}, newScope(dir))...)
	}
	return paths
}

func (w *walker) cmdlet(known cmdlet, command Command, given map[string][]Word, piped *Word, s *scope) *Word {
	name, dir := strings.ToLower(command.Words[0].Text), command.Dir
	if given["path"] == nil && piped != nil && (known.op == Delete || known.op == Move || known.like != "") {
		given["path"] = []Word{*piped}
	}
	paths := w.psPaths(dir, given["path"])
	if given["whatif"] == nil {
		command.Paths = append(command.Paths, w.cmdletEffects(known, name, paths, given, dir)...)
	}
	if known.op == Read && piped != nil && given["path"] == nil {
		command.Searches = w.searchOfListing(*piped, given["pattern"], dir)
	}
	if given["value"] != nil {
		piped = new(join(given["value"]))
	}
	if piped != nil {
		command.Stdin = piped.Text
	}
	writes := known.op != "" && known.op != Read || known.like != "" || given["outfile"] != nil
	// Given a name in place of a script block, ForEach-Object calls that method.
	callsMethod := Among(name, "foreach-object %") && (len(command.Words) != 2 || command.Words[1] != psBlock)
	command.Reader = !writes && !callsMethod && !Among(name, psActive)
	w.commands = append(w.commands, command)
	switch {
	case Among(name, "set-location sl cd chdir"):
		w.changeDir(paths, s)
	case Among(name, "push-location pushd"):
		w.builtin(Command{Words: append([]Word{{Text: "pushd"}}, paths...)}, nil, s)
	case Among(name, "pop-location popd"):
		w.builtin(Command{Words: []Word{{Text: "popd"}}}, nil, s)
	case Among(name, "write-output write echo where-object where ? select-object select"):
		return piped
	case Among(name, "get-childitem gci ls dir") && isGiven(given, "recurse"):
		return w.noteListing(append(paths, Word{Text: "."})[0], given)
	case len(paths) == 0:
	case name == "join-path":
		child := join(given["childpath"])
		return &Word{Text: paths[0].Text + "/" + child.Text, Unknown: paths[0].Unknown || child.Unknown}
	case Among(name, "get-childitem gci ls dir") && w.isDir(w.folder(dir, paths[0])):
		return &Word{Text: paths[0].Text + "/${found}", Unknown: true}
	case Among(name, psListers):
		return &paths[0]
	}
	return nil
}

func (w *walker) cmdletEffects(known cmdlet, name string, paths []Word, given map[string][]Word, dir string) []Access {
	effects := w.access(Write, dir, w.psPaths(dir, given["outfile"])...)
	if Among(name, "new-item ni mkdir md") && given["name"] != nil {
		parent := append(paths, Word{Text: "."})[0]
		paths = []Word{{Text: parent.Text + "/" + given["name"][0].Text, Unknown: parent.Unknown || given["name"][0].Unknown}}
	}
	switch {
	case known.op == "":
		return effects
	case known.like != "":
		destination := append(w.psPaths(dir, given["destination"]), Word{Text: "."})[0]
		return w.transfer(known.like, slices.Concat([]Word{{Text: "--"}}, paths, []Word{destination}), dir)
	case Among(name, "mkdir md") || strings.EqualFold(join(given["itemtype"]).Text, "directory"):
		return w.makeFolders(w.access(Write, dir, paths...))
	case given["newname"] != nil && len(paths) > 0:
		renamed := given["newname"][0]
		newPath := filepath.Join(filepath.Dir(paths[0].Text), renamed.Text)
		effects = w.access(Write, dir, Word{Text: newPath, Unknown: paths[0].Unknown || renamed.Unknown})
	}
	// With a filter, only some of the files in a folder are deleted or moved.
	whole := (known.op == Delete || known.op == Move) && given["include"] == nil && given["filter"] == nil
	return append(effects, w.tree(whole, known.op, dir, paths...)...)
}

// psMethod records a call of a .NET method, which may do anything.
func (w *walker) psMethod(callee string, argument Word, s *scope) {
	owner := strings.ToLower(callee[:strings.LastIndexAny(callee, ".:")+1])
	method := strings.ToLower(callee)[len(owner):]
	command := Command{Words: []Word{{Text: callee, Unknown: true}}, Source: callee, Dir: s.dirs[0], Via: s.via}
	paths := w.psPaths(command.Dir, []Word{argument})
	switch isFile := strings.HasSuffix(owner, "io.file]::") || strings.HasSuffix(owner, "io.directory]::"); {
	case !isFile && Among(method, psPlainMethods):
		return
	case !isFile:
	case strings.HasPrefix(method, "read") || method == "exists":
		command.Reader, command.Paths = true, w.access(Read, command.Dir, paths...)
	case strings.HasPrefix(method, "write") || strings.HasPrefix(method, "append"):
		command.Paths = w.access(Write, command.Dir, paths...)
	case Among(method, "delete move"):
		command.Paths = w.tree(true, Delete, command.Dir, paths...)
	}
	w.commands = append(w.commands, command)
}

// nestedPowerShell visits the line that pwsh -Command runs. That of cmd /c is
// read the same way, since PowerShell has its file commands as aliases.
func (w *walker) nestedPowerShell(command Command, s *scope) bool {
	args := command.Words[1:]
	flag := slices.IndexFunc(args, func(arg Word) bool { return Among(strings.ToLower(arg.Text), "-c -command /c //c") })
	if flag < 0 {
		return false
	}
	line := join(args[flag+1:]).Text
	if strings.EqualFold(command.Name(), "cmd") { // cmd gives these characters no meaning
		line = strings.NewReplacer("'", "`'", "`", "``", "$", "`$", "{", "`{", "}", "`}").Replace(line)
	}
	w.powerShell(line, child(command, nil, s))
	return true
}
