package merge

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Limits on a shared file. They leave room for a client that keeps its history among its settings.
const (
	MaxBytes      = 64 << 20
	maxContainers = 1_000_000
)

const byteOrderMark = "\ufeff"

func quote(s string) string { return text.JSON(s) }

// hashOf identifies a value of maps, lists and scalars whatever its layout and
// key order, so that a formatter's work is not a hand edit.
func hashOf(plain any) string {
	data, err := json.Marshal(plain)
	if err != nil {
		data = fmt.Append(nil, plain) // TOML has numbers that JSON lacks
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// hashOfMember is hashOf for a member, such as an MCP server. A key that only
// states the protocol's default counts as absent, since clients add such keys.
func hashOfMember(plain any) string {
	if object, ok := plain.(map[string]any); ok && (object["command"] != nil || object["url"] != nil) {
		object = maps.Clone(object)
		maps.DeleteFunc(object, func(key string, value any) bool {
			list, isList := value.([]any)
			table, isTable := value.(map[string]any)
			empty := isList && len(list) == 0 || isTable && len(table) == 0
			return key == "type" && value == "stdio" || empty && (key == "args" || key == "env" || key == "headers")
		})
		plain = object
	}
	return hashOf(plain)
}

// Decode reads a shared file into spec.Fields, []any, strings, bools and numbers.
// A TOML table's keys are sorted. Its error is a schemas.Diagnostics.
func Decode(file string, format Format, data []byte) (spec.Fields, error) {
	doc, err := parse(file, format, data, nil)
	if err != nil {
		return nil, err
	}
	if doc, ok := doc.(*tomlDocument); ok {
		return sorted(doc.values).(spec.Fields), nil
	}
	if root := doc.(*jsonDocument).root; root != nil {
		return root.ordered().(spec.Fields), nil
	}
	return nil, nil
}

func sorted(value any) any {
	switch value := value.(type) {
	case map[string]any:
		object := spec.Fields{}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			object = append(object, spec.Field{Key: key, Value: sorted(value[key])})
		}
		return object
	case []map[string]any:
		return sortedList(value)
	case []any:
		return sortedList(value)
	}
	return value
}

func sortedList[T any](values []T) []any {
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = sorted(value)
	}
	return list
}

// A source is a shared file's text, without its byte-order mark.
type source struct {
	file, text string
	mark       string // the byte-order mark, if it had one
	eol        string
}

func parse(file string, format Format, data []byte, p *plan) (document, error) {
	src := source{file: file, eol: text.LineEnd(data)}
	src.text = strings.TrimLeft(string(data), byteOrderMark)
	src.mark = string(data[:len(data)-len(src.text)])
	switch {
	case len(data) > MaxBytes:
		return nil, src.errorAt(0, "", "the file is larger than the limit of %d MiB", MaxBytes>>20)
	case strings.Count(src.text, "[")+strings.Count(src.text, "{") > maxContainers:
		return nil, src.errorAt(0, "", "the file has more than the limit of %d lists and objects", maxContainers)
	case !utf8.ValidString(src.text):
		return nil, src.errorAt(strings.IndexRune(src.text, utf8.RuneError), "save the file as UTF-8", "this is not UTF-8 text")
	case format == TOML:
		return parseTOML(src, p)
	case format == JSON || format == JSONC:
		return parseJSON(src, format, p)
	}
	return nil, fmt.Errorf("%s: unknown format %q", file, format)
}

func (s source) position(offset int) schemas.Position {
	before := s.text[:max(0, min(offset, len(s.text)))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return schemas.Position{File: s.file, Line: strings.Count(before, "\n") + 1, Col: utf8.RuneCountInString(line) + 1}
}

func (s source) errorAt(offset int, hint, format string, args ...any) error {
	d := schemas.Errorf(s.position(offset), format, args...)
	// A client's settings may hold tokens, which must not reach a CI log.
	d.Hint, d.Sensitive = hint, true
	return schemas.Diagnostics{d}
}

func (s source) syntaxError(offset int, language, message string) error {
	offset = max(0, min(offset, len(s.text)))
	if line := s.text[strings.LastIndexByte(s.text[:offset], '\n')+1:]; strings.HasPrefix(line, "<<<<<<<") {
		return s.errorAt(len(s.text)-len(line), "resolve it, then run again", "the file holds an unresolved git conflict")
	}
	return s.errorAt(offset, "fix the file, then run again", "invalid %s: %s", language, message)
}

func isBlank(data []byte) bool { return len(bytes.Trim(data, " \t\r\n"+byteOrderMark)) == 0 }
