// Package meaning tells what a generated file says, apart from how it is laid
// out, so that a formatter's work is neither drift nor a hand edit.
package meaning

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"github.com/pelletier/go-toml/v2"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Hasher identifies what files say. It is safe for concurrent use, and
// remembers header lines, since many outputs have the same ones.
type Hasher struct{ entries sync.Map }

// Hash is equal for two versions of a file that have the same header values, or
// the same JSON or TOML values, and the same body apart from blank lines at its
// ends. For a file of another kind, or one that does not parse, it is lock.Hash.
func (h *Hasher) Hash(file string, content []byte) string {
	s := newScratch()
	defer scratches.Put(s)
	plain := lock.WithLF(bytes.TrimPrefix(content, []byte("\ufeff")))
	var parsed bool
	switch path.Ext(file) {
	case ".md", ".mdc":
		parsed = h.markdown(s, plain)
	case ".json":
		parsed = s.decoded(plain, json.Unmarshal)
	case ".toml":
		parsed = s.decoded(plain, toml.Unmarshal)
	case ".js":
		// Formatters leave the statements of a plugin alone, but for their semicolons.
		content = bytes.ReplaceAll(plain, []byte(";\n"), []byte("\n"))
	}
	if !parsed {
		return lock.Hash(content)
	}
	return s.sum()
}

// A scratch is reused, so that a hash makes next to no garbage.
type scratch struct {
	digest hash.Hash
	text   []byte
}

var scratches = sync.Pool{New: func() any { return &scratch{sha256.New(), make([]byte, 0, 4096)} }}

func newScratch() *scratch {
	s := scratches.Get().(*scratch)
	s.digest.Reset()
	return s
}

func (s *scratch) decoded(content []byte, decode func([]byte, any) error) bool {
	var value map[string]any
	return decode(content, &value) == nil && s.values(value)
}

func (s *scratch) values(value map[string]any) bool {
	for _, key := range slices.Sorted(maps.Keys(value)) {
		// A prompt is most of the file, and need not be encoded again.
		if word, isText := value[key].(string); isText {
			word = strings.TrimSpace(word)
			s.text = append(fmt.Appendf(s.text[:0], "%q %d ", key, len(word)), word...)
			s.digest.Write(s.text)
			delete(value, key)
		}
	}
	return json.NewEncoder(s.digest).Encode(value) == nil
}

func (s *scratch) sum() string { return hex.EncodeToString(s.digest.Sum(s.text[:0])[:lock.HashBytes]) }

// HashOfFields is the Hash of a JSON or TOML file that has just these fields, without parsing it.
// It is "" unless they are text, flags and lists of those, which both formats give back as they are.
func HashOfFields(file string, fields spec.Fields) string {
	if extension := path.Ext(file); extension != ".json" && extension != ".toml" || len(fields) == 0 {
		return ""
	}
	value := make(map[string]any, len(fields))
	for _, field := range fields {
		if value[field.Key] = field.Value; !isWords(field.Value) {
			return ""
		}
	}
	s := newScratch()
	defer scratches.Put(s)
	if !s.values(value) {
		return ""
	}
	return s.sum()
}

func isWords(value any) bool {
	switch value := value.(type) {
	case string:
		return utf8.ValidString(value)
	case bool:
		return true
	case []string:
		return value != nil
	case []any:
		return value != nil && !slices.ContainsFunc(value, func(element any) bool { return !isWords(element) })
	}
	return false
}

// markdown takes a header only at the very top, where clients look for it.
func (h *Hasher) markdown(s *scratch, content []byte) bool {
	if first, rest, _ := bytes.Cut(content, []byte("\n")); isFence(first) {
		header, body, closed := cutAtFence(rest)
		if !closed {
			return false
		}
		spelled, entries := s.text[:0], make([][]byte, 0, 16)
		typed := unsafe.String(unsafe.SliceData(header), len(header)) // appendEntry copies what it keeps
		for _, entry := range frontmatter.AppendEntries(make([]frontmatter.Entry, 0, 16), typed) {
			start := len(spelled)
			spelled = h.appendEntry(spelled, entry)
			entries = append(entries, spelled[start:])
		}
		slices.SortFunc(entries, bytes.Compare)
		sorted := spelled[len(spelled):]
		for _, entry := range entries {
			sorted = append(sorted, entry...)
		}
		s.digest.Write(append(sorted, 0))
		content = body
	}
	s.digest.Write(text.TrimBlankLines(content))
	return true
}

func isFence(line []byte) bool {
	return bytes.HasPrefix(line, []byte("---")) && len(bytes.TrimRight(line, " \t\n")) == len("---")
}

func cutAtFence(content []byte) (before, after []byte, found bool) {
	size := 0
	for line := range bytes.Lines(content) {
		if isFence(line) {
			return content[:size], content[size+len(line):], true
		}
		size += len(line)
	}
	return nil, nil, false
}

// appendEntry spells a header's key and value in one fixed way. Maps keep their order,
// since in some the last match wins.
func (h *Hasher) appendEntry(out []byte, entry frontmatter.Entry) []byte {
	entry.Text = strings.TrimSuffix(entry.Text, "# "+prompt.Notice+"\n")
	entry.Text = strings.TrimSuffix(entry.Text, "# "+prompt.PersonalNotice+"\n")
	value, isText := entry.OneLineText()
	if !isText {
		value, isText = strings.CutPrefix(strings.TrimPrefix(strings.TrimSuffix(entry.Text, "\n"), entry.Key), ": ")
		isText = isText && encode.IsPlainYAML(value)
	}
	if isText && !takesList(entry.Key) {
		return appendText(out, entry.Key, value)
	}
	known, ok := h.entries.Load(entry.Text)
	if !ok {
		entry.Key, entry.Text = strings.Clone(entry.Key), strings.Clone(entry.Text)
		if isText {
			known = spell(entry.Key, value)
		} else {
			known = spellEntry(entry)
		}
		h.entries.Store(entry.Text, known)
	}
	return append(out, known.(string)...)
}

func appendText(out []byte, key, value string) []byte {
	out = append(append(out, key...), 0)
	return append(append(out, strings.TrimSpace(value)...), 0) // a block of text ends with a line end
}

func spellEntry(entry frontmatter.Entry) string {
	if list := simpleList(entry); list != nil {
		return encode.YAML(spec.Fields{{Key: entry.Key, Value: list}})
	}
	spelled := entry.Text // what cannot be read alone counts as typed
	kind := schemas.Kind(spec.KindCommand)
	if entry.Key == "globs" { // only a rule's header may leave a * unquoted
		kind = schemas.Kind(spec.KindRule)
	}
	node, problems := frontmatter.Parse(kind, "", frontmatter.Markdown{Header: entry.Text, HeaderLine: 1})
	if problems == nil && frontmatter.SelfContained(node) {
		fields, _ := spec.ValueOf(node).(spec.Fields)
		spelled = ""
		for _, field := range fields {
			spelled += spell(field.Key, field.Value)
		}
	}
	return spelled
}

func spell(key string, value any) string {
	if list := Words(key, value); list != nil {
		value = list
	}
	if word, isText := value.(string); isText {
		return string(appendText(nil, key, word))
	}
	return encode.YAML(spec.Fields{{Key: key, Value: value}})
}

// DropsComment reports whether replacing a file would lose a comment in its
// header or its TOML. Hash does not count comments, but someone may have typed one.
func DropsComment(file string, before, after []byte) bool {
	var commentable []byte
	if before = lock.WithLF(before); path.Ext(file) == ".toml" {
		for i, part := range bytes.Split(before, []byte(`"""`)) {
			if outsideText := i%2 == 0; outsideText {
				commentable = append(commentable, part...)
			}
		}
	} else if first, rest, _ := bytes.Cut(before, []byte("\n")); isFence(first) {
		commentable, _, _ = cutAtFence(rest)
	}
	for line := range bytes.Lines(commentable) {
		_, comment, found := bytes.Cut(line, []byte("#"))
		if comment = bytes.TrimSpace(comment); found && !prompt.IsNotice(string(comment)) && !bytes.Contains(after, comment) {
			return true
		}
	}
	return false
}

// simpleList reads a rule's paths as we write them, a quoted glob to a line, without
// the YAML parser. Each rule has its own.
func simpleList(entry frontmatter.Entry) (list []string) {
	lines, isList := strings.CutPrefix(entry.Text, entry.Key+":\n")
	if !isList || !takesList(entry.Key) {
		return nil
	}
	for line := range strings.Lines(lines) {
		element, isElement := strings.CutPrefix(line, "  - ")
		word, isText := frontmatter.Entry{Text: ": " + element}.OneLineText()
		if !isText {
			word = strings.TrimSuffix(element, "\n")
			isText = encode.IsPlainYAML(word)
		}
		if isElement && isText {
			list = append(list, text.SplitList(word)...)
		} else if line[0] != '#' {
			return nil
		}
	}
	return list
}

func takesList(key string) bool {
	switch key {
	case "tools", "disallowedTools", "allowed-tools", "paths", "globs", "applyTo":
		return true
	}
	return false
}

// Words reads the value of a header key that takes a list, or a comma string
// in its place. For any other key it returns nil.
func Words(key string, value any) (all []string) {
	if !takesList(key) {
		return nil
	}
	list, isList := encode.AsList(value)
	if !isList {
		list = []any{value}
	}
	for _, element := range list {
		word, isText := element.(string)
		if !isText {
			return nil
		}
		all = append(all, text.SplitList(word)...)
	}
	return all
}

// Hashes returns the hashes under which a lock may list a file or a block: that
// of its bytes, and that of what it says.
func Hashes(file string, kind lock.Kind, content []byte) []string {
	if kind == lock.Block {
		return []string{lock.Hash(bytes.TrimRight(content, "\r\n")), block.Hash(content)}
	}
	return []string{lock.Hash(content), new(Hasher).Hash(file, content)}
}
