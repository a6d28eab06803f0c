package shell

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"mvdan.cc/sh/v3/syntax"
)

// Native spells a path as this system does. On Windows, one that starts with a slash
// is Git Bash's or an editor's, or lies on the drive of dir.
func Native(dir, path string) string {
	if runtime.GOOS != "windows" {
		return path
	}
	return windowsPath(filepath.ToSlash(dir), filepath.ToSlash(path), filepath.ToSlash(os.TempDir()), fsx.IsFolder)
}

// windowsPath is Native on Windows, for paths with forward slashes.
func windowsPath(dir, path, temp string, isFolder func(string) bool) string {
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") {
		return path
	}
	for _, mounts := range []string{"/cygdrive/", "/mnt/", "/"} {
		below, found := strings.CutPrefix(path, mounts)
		drive, rest, _ := strings.Cut(below, "/")
		// Without such a drive, /a is a folder.
		if drive = strings.ToUpper(strings.TrimSuffix(drive, ":")) + ":/"; found && len(drive) == len("C:/") && isFolder(drive) {
			return drive + rest
		}
	}
	// Git Bash calls the temporary folder /tmp, which matters only to a project inside it.
	rest, inTmp := strings.CutPrefix(path+"/", "/tmp/")
	if inTmp && strings.HasPrefix(strings.ToLower(dir), strings.ToLower(temp)+"/") && !isFolder(dir[:2]+"/tmp") {
		return temp + "/" + rest
	}
	if len(dir) >= len("C:") && dir[1] == ':' {
		return dir[:2] + path
	}
	return path
}

// ParseEither is Parse for a tool that takes PowerShell unless its user has switched it
// to Git Bash. A line that makes sense only in bash is read both ways.
func ParseEither(line, dir string) ([]Command, error) {
	commands, err := ParsePowerShell(line, dir)
	if file, notPOSIX := parse(line); notPOSIX != nil || !needsPOSIX(file) {
		return commands, err
	}
	posix, err := Parse(line, dir)
	// Its other commands are mostly bash's keywords, which PowerShell takes for programs.
	changing := slices.DeleteFunc(commands, func(c Command) bool { return len(c.Changes()) == 0 })
	return append(posix, changing...), err
}

// needsPOSIX reports whether a script has something that PowerShell would refuse.
func needsPOSIX(file *syntax.File) (needs bool) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign, *syntax.IfClause, *syntax.ForClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.TestClause:
			needs = true
		case *syntax.Redirect:
			needs = needs || node.Hdoc != nil || node.Op == syntax.RdrIn || node.Op == syntax.WordHdoc
		case *syntax.CallExpr:
			needs = needs || hasMoreOperandsThanAlias(node.Args)
		}
		return !needs
	})
	return needs
}

// hasMoreOperandsThanAlias finds a call such as `cp a b c`, which PowerShell's cp does not take.
func hasMoreOperandsThanAlias(words []*syntax.Word) bool {
	if len(words) == 0 || !Among(words[0].Lit(), "cp mv cat tee mkdir") {
		return false
	}
	operands := 0
	for _, word := range words[1:] {
		switch text := word.Lit(); {
		case len(text) > len("-abc") && text[0] == '-' && text[1] != '-', strings.HasSuffix(text, ","):
			return false // a named parameter or a list
		case !strings.HasPrefix(text, "-"):
			operands++
		}
	}
	return operands > 2 || operands == 2 && !Among(words[0].Lit(), "cp mv")
}

// cmdFileCommands are the commands of cmd that PowerShell has as aliases, or that act like one.
const cmdFileCommands = "rd rmdir del erase copy xcopy move ren md mkdir type dir cd chdir"

// asPowerShell turns a command of cmd into the one that its alias in PowerShell would take:
// with no condition on a file before it, and none of cmd's switches.
func asPowerShell(words []psWord) []psWord {
	is := func(i int, names string) bool {
		return i < len(words) && words[i].bare && Among(strings.ToLower(words[i].Text), names)
	}
	switch {
	case is(0, "if") && is(1, "exist") && len(words) > 3:
		words = words[3:]
	case is(0, "if") && is(1, "not") && is(2, "exist") && len(words) > 4:
		words = words[4:]
	}
	if !is(0, cmdFileCommands) || is(0, "cd chdir") && len(words) == 2 { // there /c is a drive
		return words
	}
	deletes := is(0, "rd rmdir del erase")
	words = slices.DeleteFunc(slices.Clone(words), func(word psWord) bool { return isCmdSwitch(word.Text) })
	for i := 2; deletes && i < len(words); i++ { // cmd's list of files has no commas
		words[i].listed = words[i].listed || !strings.HasPrefix(words[i].Text, "-") && !strings.HasPrefix(words[i-1].Text, "-")
	}
	return words
}

// isCmdSwitch recognises /s, /s/q, /-y and /a:h. In Git Bash they are typed with two slashes.
func isCmdSwitch(word string) bool {
	if !strings.HasPrefix(word, "/") {
		return false
	}
	for name := range strings.SplitSeq(strings.TrimLeft(word, "/"), "/") {
		if letter, _, _ := strings.Cut(strings.TrimPrefix(name, "-"), ":"); len(letter) != 1 {
			return false
		}
	}
	return true
}
