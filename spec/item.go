package spec

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/frontmatter"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/source/usertemplate"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
	"gopkg.in/yaml.v3"
)

// An itemReader turns one file into an item.
type itemReader struct {
	itemFile
	config    *Config
	heldBytes *atomic.Int64            // of the assets of all items
	listed    map[string][]fs.DirEntry // as the walker left it
	problems  schemas.Diagnostics
	item      Item
}

// read returns an *Agent, *Skill, *Command or *Rule, or nil if the file is not
// an item or cannot be read.
func (r *itemReader) read() anyItem {
	md, ok := r.markdown()
	if !ok {
		return nil
	}
	if !md.HasHeader && r.kind == KindAgent {
		r.skipHeaderless(md)
		return nil
	}
	root, problems := frontmatter.Parse(schemas.Kind(r.kind), r.file(), md)
	r.problems.Add(problems...)
	if root == nil {
		return nil
	}
	r.item.Kind, r.item.Source, r.item.HeaderText = r.kind, r.file(), md.Header
	r.item.Header, problems = schemas.Check(schemas.Kind(r.kind), r.file(), root, nil)
	// A key that could not be read is not missing. An item with places may lack a description, as the team's file did.
	if r.problems.HasErrors() || r.item.Header.Find("places") != nil {
		problems = slices.DeleteFunc(problems, func(d schemas.Diagnostic) bool { return strings.HasSuffix(d.Message, " is missing") })
	}
	r.problems.Add(problems...)
	if node := frontmatter.Crowded(r.item.Header.Root); node != nil {
		r.problems.Add(frontmatter.TooManyEntries(schemas.Position{File: r.file(), Line: node.Line, Col: node.Column}))
		return nil
	}
	r.readCommonKeys(root)
	switch r.kind {
	case KindAgent:
		return r.agent()
	case KindSkill:
		return r.skill()
	case KindCommand:
		return r.command()
	}
	return r.rule()
}

// skipHeaderless passes over a file that is not an agent, unless it looks like
// one whose opening line is missing.
func (r *itemReader) skipHeaderless(md frontmatter.Markdown) {
	at := schemas.FileStart(r.file())
	firstLine, _, _ := strings.Cut(strings.TrimSpace(md.Body), "\n")
	key, _, _ := frontmatter.CutKey(firstLine)
	if _, known := schemas.Key(schemas.Kind(r.kind), key); known {
		r.problems.Add(schemas.Errorf(at, "this header has no opening line").WithHint("put a line of --- above it"))
	} else if !IsDocumentation(strings.ToUpper(path.Base(r.path))) {
		r.problems.Add(schemas.Notef(at, "skipped: an agent needs a header with a description"))
	}
}

func (r *itemReader) markdown() (frontmatter.Markdown, bool) {
	var source string
	var problems schemas.Diagnostics
	decode := func(data []byte) { source, problems = schemas.DecodeText(r.file(), data) }
	if err := fsx.Peek(r.source.FS, r.path, trellisdir.MaxTextBytes, decode); err != nil {
		r.problems.Add(trellisdir.ReadError(r.file(), err))
		return frontmatter.Markdown{}, false
	}
	template := usertemplate.Source{
		Folder: r.source, Path: r.path, Text: source, Vars: r.config.Document.Find("vars"), Command: r.config.Runtime.Command,
	}
	perPlatform := false
	if problems == nil && strings.HasSuffix(r.path, usertemplate.Extension) {
		if source, perPlatform, problems = template.Run(""); perPlatform {
			problems = nil // they are reported for the platforms that meet them
		}
	}
	md, unsplit := frontmatter.Split(r.file(), source)
	if problems == nil {
		problems = unsplit
	}
	r.item.Body = newBody(md)
	if perPlatform {
		r.item.Body = Body{Line: md.BodyLine, Tight: r.item.Body.Tight, render: renderer(r.file(), template, md.Header)}
	}
	r.problems.Add(problems...)
	return md, problems == nil
}

// renderer gives the body of a template for each platform.
func renderer(file string, template usertemplate.Source, header string) func(string) (string, schemas.Diagnostics) {
	return func(platform string) (string, schemas.Diagnostics) {
		output, _, problems := template.Run(platform)
		md, _ := frontmatter.Split(file, output)
		if problems == nil && md.Header != header {
			problems.Add(schemas.Errorf(schemas.FileStart(file), "the header depends on .Platform").
				WithHint("use overrides for one platform's fields"))
		}
		return newBody(md).Text, problems
	}
}

// newBody drops the blank lines around the text, and ends it with one line end.
func newBody(md frontmatter.Markdown) Body {
	body := Body{Text: md.Body, Line: md.BodyLine}
	for line := range strings.Lines(md.Body) {
		if strings.TrimSpace(line) != "" {
			break
		}
		body.Text, body.Line = body.Text[len(line):], body.Line+1
	}
	body.Tight = md.HasHeader && body.Line == md.BodyLine
	if end := len(strings.TrimRight(body.Text, " \t\n")); end > 0 {
		if lineEnd := strings.IndexByte(body.Text[end:], '\n'); lineEnd >= 0 {
			body.Text = body.Text[:end+lineEnd+1]
		} else {
			body.Text += "\n"
		}
	}
	return body
}

func (r *itemReader) readCommonKeys(typed *yaml.Node) {
	header := r.item.Header
	for pair := range slices.Chunk(header.Root.Content, 2) {
		if header.Root.Kind != yaml.MappingNode {
			break
		}
		key, value := pair[0].Value, pair[1]
		if _, known := schemas.Key(schemas.Kind(r.kind), key); !known {
			r.reportUnknown(key, pair[0])
		}
		r.item.Fields = append(r.item.Fields, Field{key, ValueOf(value)})
	}
	r.item.Description = strings.TrimSpace(r.takeText("description"))
	if platforms, listed := r.takeList("platforms"); listed && !slices.Contains(lowerAll(platforms), AllPlatforms) {
		r.item.Platforms = platforms
	}
	if overrides, _ := r.take("overrides").(Fields); len(overrides) > 0 {
		r.item.Overrides = map[string]Fields{}
		for _, byPlatform := range overrides {
			r.item.Overrides[strings.ToLower(byPlatform.Key)], _ = byPlatform.Value.(Fields)
		}
	}
	r.readPlaces(typed)
	r.readName()
}

func (r *itemReader) reportUnknown(key string, node *yaml.Node) {
	at := schemas.Position{File: r.file(), Line: node.Line, Col: node.Column}
	if meant := frontmatter.LimitingKey(schemas.Kind(r.kind), key); meant != "" {
		r.problems.Add(schemas.Errorf(at, "unknown key %q, so this %s would not be limited", key, r.kind).
			WithHint("did you mean %q?", meant))
		return
	}
	if r.item.Header.Find("places") != nil { // it is there for the team's own file
		return
	}
	warning := schemas.Warnf(at, "unknown key %q is passed on only to clients that ignore unknown keys", key)
	if meant := schemas.Nearest(key, schemas.Keys(schemas.Kind(r.kind))); meant != "" {
		warning = warning.WithHint("did you mean %q?", meant)
	}
	r.problems.Add(warning)
}

// take removes a key from the item's Fields and returns its value.
func (r *itemReader) take(key string) any {
	value := r.item.Field(key)
	r.item.Fields = slices.DeleteFunc(r.item.Fields, func(field Field) bool { return field.Key == key })
	return value
}

// takeText and takeList pass over a value of the wrong type, which the schema has reported.
func (r *itemReader) takeText(key string) string {
	value, _ := r.take(key).(string)
	return value
}

func (r *itemReader) takeList(key string) (list []string, present bool) {
	elements, _ := r.take(key).([]any)
	list = []string{}
	for _, element := range elements {
		if word, ok := element.(string); ok {
			list = append(list, word)
		}
	}
	return list, r.item.Header.Find(key) != nil
}

// Summary is the description or, without one, the first line of the body.
func (i *Item) Summary() string {
	if i.Description != "" {
		return i.Description
	}
	for line := range strings.Lines(i.Body.Text) {
		if line = strings.Trim(line, "#*-> \t\n"); line != "" {
			return text.Shorten(line, 120)
		}
	}
	return i.Name
}
