// Package shell works out, without running anything, which simple commands a
// command line runs, in which folders, and which paths they read and change.
//
// It follows lists, pipes, substitutions, functions, variables, cd, wrappers
// such as env and xargs, and nested `sh -c` strings. It looks at the disk to
// expand globs and to learn what is a folder. It cannot see inside a script
// file, and sees little of an interpreter's code. It reads POSIX shell, bash, zsh and PowerShell.
package shell

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Limits on a command line, far above what people and agents type.
const (
	maxLineBytes = 4 << 20
	maxDepth     = 200
	maxSteps     = 50_000
)

// errTooComplex is returned for a command line that is past a limit.
var errTooComplex = errors.New("the command line is too long or too deeply nested to check")

// A Word is one argument after quote removal and expansion.
type Word struct {
	// Text holds a placeholder such as ${NAME} for each part that is unknown.
	Text string
	// Unknown says that part of the word is decided only at run time.
	Unknown bool
}

// An Op is what a command does to a path.
type Op string

// The operations on paths.
const (
	Read   Op = "read"
	Write  Op = "write"
	Move   Op = "move" // away from the path; the destination is a Write
	Delete Op = "delete"
	Revert Op = "revert" // back to what git holds for it
)

// An Access is one use of a path.
type Access struct {
	Op Op
	// Path is clean, and absolute unless its start is unknown. See Real for
	// following links.
	Path string
	// Tree says that everything below Path is affected too.
	Tree bool
	// Unknown says that Path holds placeholders or has an unknown start.
	Unknown bool
	// Keeps says that the file keeps what it holds, as with >>, chmod and `git rm --cached`,
	// or that the line makes it only where the file is missing.
	Keeps bool
}

// A Command is one simple command. A wrapper and the command that it runs are
// both listed, outermost first. A command that may run in several folders is
// listed once for each.
type Command struct {
	// Words is empty for a bare assignment or redirect.
	Words []Word
	// Source is the command as typed, globs unexpanded, without assignments and
	// redirects. For a wrapped command it is the Words, joined.
	Source string
	// Env holds the NAME=value pairs that the line puts in its environment.
	Env []string
	// Dir is the absolute working folder, or empty when that is unknown.
	Dir string
	// Stdin is the text of a here-document or of a plain echo piped in.
	Stdin string
	Paths []Access
	// Searches print from files that the command does not name.
	Searches []Search
	// Removals find the files that the command deletes and does not name.
	Removals []Search
	// Via names the program that runs this one, such as env, sh or npx.
	Via string
	// Managed says that a package manager runs it, as in `uv run` or npx.
	Managed bool
	// Builtin marks a shell built-in, or a function that the line defines.
	Builtin bool
	// Reader says that the program, with these arguments, only reads and prints.
	// Its redirects and environment are not considered: see ReadOnly.
	Reader bool
}

// Parse returns the commands that line may run when started in dir, in order.
func Parse(line, dir string) ([]Command, error) {
	w := newWalker()
	w.script(line, newScope(dir))
	return w.result()
}

func parse(line string) (*syntax.File, error) {
	if len(line) > maxLineBytes {
		return nil, errTooComplex
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err == nil {
		return file, nil
	}
	// Clients on macOS run the user's zsh.
	if file, zshErr := syntax.NewParser(syntax.Variant(syntax.LangZsh)).Parse(strings.NewReader(line), ""); zshErr == nil {
		return file, nil
	}
	return nil, fmt.Errorf("not a valid shell command: %w", err)
}

// Name is the program's name without its folder or .exe, or empty if there is
// no program.
func (c Command) Name() string {
	if len(c.Words) == 0 {
		return ""
	}
	return ProgramName(c.Words[0].Text)
}

// ProgramName strips the folder and .exe from a program's path.
func ProgramName(program string) string {
	return strings.TrimSuffix(path.Base(filepath.ToSlash(program)), ".exe")
}

// WithoutVersion turns a program's name such as python3.12 into python.
func WithoutVersion(program string) string { return strings.TrimRight(program, "0123456789.") }

// Args returns the text of the words after the program.
func (c Command) Args() []string {
	if len(c.Words) == 0 {
		return nil
	}
	return Texts(c.Words[1:])
}

// String joins the words with spaces.
func (c Command) String() string { return strings.Join(Texts(c.Words), " ") }

// Unknown reports whether any word is decided only at run time.
func (c Command) Unknown() bool { return anyUnknown(c.Words) }

// Printed returns what the command prints, where its words tell, or else "".
func (c Command) Printed() string {
	if len(c.Words) > 0 {
		if output := printed(c, nil); output != nil {
			return output.Text
		}
	}
	return ""
}

// Changes returns the accesses that are not reads.
func (c Command) Changes() []Access {
	return slices.DeleteFunc(slices.Clone(c.Paths), func(a Access) bool { return a.Op == Read })
}

// ReadOnly reports whether c is a plain read command: a known reader, with no
// redirect to a file and no variable that could make it run something else.
func (c Command) ReadOnly() bool {
	return c.Reader && len(c.Changes()) == 0 && !slices.ContainsFunc(c.Env, changesWhatRuns)
}

// Texts returns the text of each word.
func Texts(words []Word) []string {
	out := make([]string, len(words))
	for i, word := range words {
		out[i] = word.Text
	}
	return out
}

func anyUnknown(words []Word) bool {
	return slices.ContainsFunc(words, func(w Word) bool { return w.Unknown })
}

// Among reports whether name is one of the space-separated names in list.
func Among(name, list string) bool {
	for candidate := range strings.FieldsSeq(list) {
		if candidate == name {
			return true
		}
	}
	return false
}
