// Package scopeindex writes and reads .trellis/scoped.index, which lists the texts that our hook
// sends when a call touches a matching file.
//
// A hook searches it after every call, so it is a file of its own, in lines that need no decoding.
// A heading names some clients, and how they load its texts by themselves. Under it each line has,
// between tabs, a text's file, the folder in which a start loads it, and its globs:
//
//	[none codex pi]
//	.agents/scoped-rules/api.md	-	api/**/*.go	cmd/api/**
package scopeindex

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// noFolder stands for an empty Folder, which an editor that trims white space would damage.
const noFolder = "-"

// A Text is a file that a conversation needs once it touches a matching path.
type Text struct {
	File      string   // from the project root; absolute for a person's text
	Globs     []string // as in a rule's `paths`
	Platforms []string
	// Own is how those clients load it by themselves on some calls.
	Own platforms.OwnLoading
	// Folder is set if they also load it when they start in or below that folder.
	Folder string
}

// Marshal returns the content of the index. Texts that differ only in their lines keep their order.
func Marshal(texts []Text) []byte {
	var headings []Text
	var sections [][]byte
	for _, text := range texts {
		i := slices.IndexFunc(headings, func(h Text) bool { return h.Own == text.Own && slices.Equal(h.Platforms, text.Platforms) })
		if i < 0 {
			i, headings = len(headings), append(headings, text)
			sections = append(sections, []byte("\n["+string(text.Own)+" "+strings.Join(text.Platforms, " ")+"]\n"))
		}
		sections[i] = appendLine(sections[i], text)
	}
	return slices.Concat(append([][]byte{[]byte("# " + prompt.Notice + "\n")}, sections...)...)
}

func appendLine(index []byte, text Text) []byte {
	index = append(index, text.File+"\t"+cmp.Or(text.Folder, noFolder)...)
	for _, glob := range text.Globs {
		patterns := []string{match.RootedGlob(glob)}
		if strings.Contains(glob, "{") {
			patterns = match.ExpandBraces(patterns[0]) // so that mayMatch can tell more
		}
		for _, pattern := range patterns {
			index = append(append(index, '\t'), strings.Map(withoutControl, pattern)...)
		}
	}
	return append(index, '\n')
}

// withoutControl turns a character that would end a field into the wildcard for one character.
func withoutControl(r rune) rune {
	if r < ' ' {
		return '?'
	}
	return r
}

// A Hit is a text that has to do with some files. Its Globs and Platforms are not filled.
type Hit struct {
	Text
	// Matched are the files that its globs match. There are none if only its own File is among them.
	Matched []string
}

// Search returns a platform's texts for some files, which are given from the project root. One
// that is absolute matches no glob. It passes over a line that it cannot read, such as the marker of a git conflict.
func Search(index io.Reader, platform string, files []string) (hits []Hit, _ error) {
	folded := make([]string, len(files))
	for i, file := range files {
		if !filepath.IsAbs(file) {
			folded[i] = match.FoldPath(file)
		}
	}
	lines := bufio.NewScanner(index)
	lines.Buffer(make([]byte, 32<<10), trellisdir.MaxTextBytes)
	var own platforms.OwnLoading // empty under the heading of other platforms
	for lines.Scan() {
		line := lines.Bytes()
		if len(line) > 0 && line[0] == '[' && !bytes.Contains(line, []byte("\t")) {
			own = readHeading(string(line), platform)
			continue
		} else if own == "" {
			continue
		}
		file, rest, _ := strings.Cut(string(line), "\t")
		folder, globs, _ := strings.Cut(rest, "\t")
		var matched []string
		for i := range files {
			if folded[i] != "" && matchesAny(globs, folded[i]) {
				matched = append(matched, files[i])
			}
		}
		if matched != nil || slices.Contains(files, file) {
			if folder == noFolder {
				folder = ""
			}
			hits = append(hits, Hit{Text{File: file, Own: own, Folder: folder}, matched})
		}
	}
	return hits, lines.Err()
}

func readHeading(line, platform string) platforms.OwnLoading {
	words := strings.Fields(strings.Trim(line, "[] "))
	if len(words) == 0 || !slices.Contains(words[1:], platform) {
		return ""
	}
	return platforms.OwnLoading(words[0])
}

func matchesAny(globs, file string) bool {
	for pattern := range strings.SplitSeq(globs, "\t") {
		if pattern == "" || !mayMatch(match.FoldPath(pattern), file) {
			continue
		}
		if glob, err := match.ParsePathGlob("/" + pattern); err == nil && glob.Match(file) {
			return true
		}
	}
	return false
}

// mayMatch rules out most patterns without parsing them: a file must hold each run of plain characters.
func mayMatch(pattern, file string) bool {
	start := 0
	for i := 0; i <= len(pattern); i++ {
		if i < len(pattern) && !isSpecial(pattern[i]) {
			continue
		}
		if run := pattern[start:i]; run != "." && !strings.Contains(file, run) {
			return false
		}
		if i < len(pattern) && (pattern[i] == '[' || pattern[i] == '\\') {
			break // what follows may not be plain
		}
		start = i + 1
	}
	return true
}

func isSpecial(c byte) bool { return c == '/' || c == '*' || c == '?' || c == '[' || c == '\\' }
