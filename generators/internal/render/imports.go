package render

import (
	"iter"
	"regexp"
	"strings"
	"sync"
)

// importedFile matches an @path, by which some clients take another file into
// their instructions.
var importedFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|\s)@([\w.][\w./-]*\.(?:md|mdc|txt|json|ya?ml|toml))\b`)
})

// markdownLines yields each line, and whether it is in a code fence, where no
// client looks for imports.
func markdownLines(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		fenced := false
		for line := range strings.Lines(text) {
			if bare := strings.TrimSpace(line); strings.HasPrefix(bare, "```") || strings.HasPrefix(bare, "~~~") {
				fenced = !fenced
			}
			if !yield(line, fenced) {
				return
			}
		}
	}
}

func hasImports(body string) bool {
	for line, fenced := range markdownLines(body) {
		if !fenced && strings.Contains(line, "@") && importedFile().MatchString(line) {
			return true
		}
	}
	return false
}

// rebaseImports keeps an @path, which the source gives from the project root,
// pointing at its file from an instruction file in a folder.
func rebaseImports(body, file string) string {
	up := strings.Repeat("../", strings.Count(file, "/"))
	if up == "" || !strings.Contains(body, "@") {
		return body
	}
	var rebased strings.Builder
	for line, fenced := range markdownLines(body) {
		if !fenced && strings.Contains(line, "@") {
			line = importedFile().ReplaceAllString(line, "$1@"+up+"$2")
		}
		rebased.WriteString(line)
	}
	return rebased.String()
}
