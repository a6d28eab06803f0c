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
	digest := sha256.New()
	plain := lock.WithLF(bytes.TrimPrefix(content, []byte("\ufeff")))
	var parsed bool
	switch path.Ext(file) {
	case ".md", ".mdc":
		parsed = h.markdown(digest, plain)
	case ".json":
		parsed = values(digest, plain, json.Unmarshal)
	case ".toml":
		parsed = values(digest, plain, toml.Unmarshal)
	case ".js":
		// Formatters leave the statements of a plugin alone, but for their semicolons.
		content = bytes.ReplaceAll(plain, []byte(";\n"), []byte("\n"))
	}
	if !parsed {
		return lock.Hash(content)
	}
	return hex.EncodeToString(digest.Sum(nil)[:lock.HashBytes])
}

func values(digest hash.Hash, content []byte, decode func([]byte, any) error) bool {
	var value map[string]any
	if decode(content, &value) != nil {
		return false
	}
	for _, key := range slices.Sorted(maps.Keys(value)) {
		// A prompt is most of the file, and need not be encoded again.
		if word, isText := value[key].(string); isText {
			word = strings.TrimSpace(word)
			fmt.Fprintf(digest, "%q %d %s", key, len(word), word)
			delete(value, key)
		}
	}
	return json.NewEncoder(digest).Encode(value) == nil
}

// markdown takes a header only at the very top, where clients look for it.
func (h *Hasher) markdown(digest hash.Hash, content []byte) bool {
	if first, rest, _ := bytes.Cut(content, []byte("\n")); isFence(first) {
		header, body, closed := cutAtFence(rest)
		if !closed {
			return false
		}
		entries := make([]string, 0, 8)
		for _, entry := range frontmatter.Entries(string(header)) {
			entries = append(entries, h.entry(entry))
		}
		slices.Sort(entries)
		digest.Write([]byte(strings.Join(entries, "") + "\x00"))
		content = body
	}
	digest.Write(text.TrimBlankLines(content))
	return true
}

func isFence(line []byte) bool { return string(bytes.TrimRight(line, " \t\n")) == "---" }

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

// entry spells a header's key and value in one fixed way. Maps keep their order,
// since in some the last match wins.
func (h *Hasher) entry(entry frontmatter.Entry) string {
	entry.Text = strings.TrimSuffix(entry.Text, "# "+prompt.Notice+"\n")
	value, isText := entry.OneLineText()
	if !isText {
		value, isText = strings.CutPrefix(strings.TrimSuffix(entry.Text, "\n"), entry.Key+": ")
		isText = isText && encode.IsPlainYAML(value)
	}
	if isText {
		return spell(entry.Key, value)
	}
	if list := simpleList(entry); list != nil {
		return encode.YAML(spec.Fields{{Key: entry.Key, Value: list}})
	}
	if known, ok := h.entries.Load(entry.Text); ok {
		return known.(string)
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
	h.entries.Store(entry.Text, spelled)
	return spelled
}

func spell(key string, value any) string {
	if list := Words(key, value); list != nil {
		value = list
	}
	if word, isText := value.(string); isText {
		return key + "\x00" + strings.TrimSpace(word) + "\x00" // a block of text ends with a line end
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
		if comment = bytes.TrimSpace(comment); found && string(comment) != prompt.Notice && !bytes.Contains(after, comment) {
			return true
		}
	}
	return false
}

// simpleList reads a rule's paths as we write them, a quoted glob to a line, without
// the YAML parser. Each rule has its own, so remembering them would not help.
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
	return slices.Contains([]string{"tools", "disallowedTools", "allowed-tools", "paths", "globs", "applyTo"}, key)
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
