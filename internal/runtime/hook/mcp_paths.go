package hook

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
)

// An MCP tool does not tell a hook what it does, so this file reads that from
// the words in the names of the tool and of its arguments.

// Words in a tool's name.
const (
	readingWords  = "read get list search find view show cat grep stat"
	writingWords  = "write edit create append insert replace update patch save put apply modify overwrite touch mkdir format"
	deletingWords = "delete remove rm unlink trash"
	movingWords   = "move mv rename"
	fileWords     = "file files directory folder dir"
	// A tool with one of these only mentions the file, as a review comment does.
	mentionWords = "comment comments review issue breakpoint breakpoints bookmark annotation"
)

// Words in an argument's name.
const (
	pathWords = fileWords + " path paths filename filepath pathname"
	// These name a path only in a tool that is about files.
	placeWords       = "source src from destination dest dst target to"
	destinationWords = "destination dest dst target to new output out save"
	// A call with one of these works on a service's files, and not on this machine's.
	remoteKeys = "owner bucket project_id"
)

// nameWords splits read_file, read-file or readFile into lower-case words.
func nameWords(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

func hasWord(words []string, list string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return shell.Among(word, list) })
}

// findMCPTargets fills in the files, and any shell command, that an MCP call names.
func (r *toolReader) findMCPTargets(tool string) {
	values, words := r.input.values, nameWords(tool)
	for key := range strings.FieldsSeq(remoteKeys) {
		if values[key] != nil {
			return
		}
	}
	if hasWord(words, "shell terminal bash") || hasWord(words, "run execute start") && hasWord(words, "command process") {
		if _, isText := values["command"].(string); isText {
			r.findCommand()
			return
		}
	}
	if !hasWord(words, mentionWords) {
		r.addMCPArguments(words, values)
	}
}

func (r *toolReader) addMCPArguments(tool []string, values object) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		elements, isList := values[key].([]any)
		if !isList {
			elements = []any{values[key]}
		}
		for _, element := range elements {
			switch element := element.(type) {
			case object:
				r.addMCPArguments(tool, element)
			case string:
				if argument := nameWords(key); isPathArgument(tool, argument, element) {
					r.addMCPPath(tool, argument, element, values)
				}
			}
		}
	}
}

func isPathArgument(tool, argument []string, value string) bool {
	if len(argument) == 0 || value == "" || strings.Contains(value, "\n") {
		return false
	}
	if scheme, _, isAddress := strings.Cut(value, "://"); isAddress {
		return scheme == "file"
	}
	last := argument[len(argument)-1]
	return shell.Among(last, pathWords) || shell.Among(last, placeWords) && hasWord(tool, fileWords)
}

// addMCPPath records one path. Siblings are the arguments beside it.
func (r *toolReader) addMCPPath(tool, argument []string, value string, siblings object) {
	call, path := r.call, r.absolute(r.dir, value)
	// A wiki's "Team/Notes" is no file of ours.
	if !hasWord(tool, fileWords) && !fsx.IsFolder(filepath.Dir(path)) {
		return
	}
	// In replace_in_files or create_branch, a folder only says where the tool works.
	isPlace := fsx.IsFolder(path) && !hasWord(tool, deletingWords+" "+movingWords) || path == r.dir
	switch {
	case isPlace, hasWord(tool[:min(1, len(tool))], readingWords) && !hasWord(argument, "output out save"):
		call.Reads = append(call.Reads, path)
	case hasWord(argument, "output out save"), hasWord(argument, destinationWords) && hasWord(tool, "copy cp "+movingWords):
		call.Changes = append(call.Changes, Change{Path: path})
	case hasWord(tool, movingWords) && hasWord(tool, fileWords):
		call.Reads = append(call.Reads, path) // it can be read under its new name
		call.Changes = append(call.Changes, Change{Path: path, Deleted: true})
	case hasWord(tool, deletingWords):
		call.Changes = append(call.Changes, Change{Path: path, Deleted: hasWord(tool, fileWords)})
	case hasWord(tool, writingWords+" "+movingWords):
		call.Changes = append(call.Changes, mcpEdits(tool, path, siblings)...)
	default:
		call.Reads = append(call.Reads, path)
	}
}

// mcpEdits describes a write, with its text where the arguments have a usual name.
func mcpEdits(tool []string, path string, values object) (changes []Change) {
	edits, _ := values["edits"].([]any)
	if len(edits) == 0 {
		edits = []any{values}
	}
	for _, edit := range edits {
		values, _ := edit.(object)
		text := fields{values: values}.text
		change := Change{
			Path:    path,
			Old:     cmp.Or(text("oldText"), text("old_text"), text("old_string")),
			Content: cmp.Or(text("newText"), text("new_text"), text("new_string"), text("content"), text("text")),
		}
		change.Whole = change.Old == "" && hasWord(tool, "write create overwrite") && text("mode") != "append"
		changes = append(changes, change)
	}
	return changes
}
