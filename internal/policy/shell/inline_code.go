package shell

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// readingCall matches a call of a common language that opens a file, and the literal path that it is given.
var readingCall = sync.OnceValue(func() *regexp.Regexp {
	const literal = `\(\s*["']([^"'\n]+)["']`
	const opens = `open|readFile|readFileSync|readTextFile|File\.read|File\.readlines|file_get_contents|dotenv_values`
	return regexp.MustCompile(`\b(?:` + opens + `)` + literal + `|\bPath` + literal + `\)\.(?:read_|open)`)
})

// openedByCode lists the files that an interpreter's code plainly opens, where the line holds that code.
func openedByCode(command Command) (files []Word) {
	if !Among(WithoutVersion(command.Name()), "python py node bun deno ruby php") {
		return nil
	}
	code := strings.Join(append(command.Args(), command.Stdin), "\n")
	if !strings.Contains(code, "(") {
		return nil
	}
	for _, call := range readingCall().FindAllStringSubmatch(code, -1) {
		files = append(files, Word{Text: call[1] + call[2]})
	}
	return slices.DeleteFunc(files, func(file Word) bool { return !exists(command.Dir, file) })
}
