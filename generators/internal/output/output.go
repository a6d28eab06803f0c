// Package output describes what a source compiles to. Rendering builds it, and
// planning compares it with the disk.
package output

import (
	"bytes"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Revision is raised whenever the same source gives other bytes. A lock
// with a higher one stops an older program from undoing a newer one's work.
const Revision = 3

// An Output is everything that a source compiles to. Paths are slash-separated
// and start at the project root.
type Output struct {
	Files  []*File
	Blocks []*Block
	Merges []*Merge

	Placements []Placement
	Losses     []loss.Loss
	// HookEntries lists, by platform, the entries that call the hook adapter.
	HookEntries map[string][]callback.Hook
	// Imports lists, by platform, the imported files that our hook sends because the client does not.
	Imports map[string][]string
	// Scoped lists the texts that our hook sends when a call touches a matching file.
	Scoped []ScopedText
	// AlwaysOn is what each platform's client sends with every request.
	AlwaysOn map[string]*AlwaysOn
	// Ignored is true if git does not hold the files, so that they may be absent.
	Ignored bool
	// LeftOut lists the project's folders that have outputs, and that a sparse checkout leaves out.
	LeftOut []string
}

// A File is an output that is wholly ours.
type File struct {
	Path   string
	Source string
	// Item is nil for a file that comes from settings or hooks.
	Item      *spec.Item
	Platforms []string // those that it is written for
	// Content is nil for a file that a template lays out, or that is Copied; use Bytes.
	Content []byte
	// Copied is the content of a skill's asset.
	Copied     spec.Content
	Executable bool
	// Verbatim makes line ends count, for a skill's assets.
	Verbatim bool
	// ByLine says that the client takes the quotes in the header for part of a value.
	ByLine bool
	// Tracked keeps the file in git even with "outputs: ignored".
	Tracked bool

	Layout Layout
}

// A Layout makes a file's text when it is needed, so that a large output is never in memory.
type Layout interface {
	LayOut(*bytes.Buffer) error
}

// Text is the Layout of a file that is just that.
type Text string

// LayOut implements Layout.
func (t Text) LayOut(out *bytes.Buffer) error {
	_, err := out.WriteString(string(t))
	return err
}

// Values is the Layout of a JSON or TOML file that has just its Fields.
type Values interface {
	Layout
	Fields() spec.Fields
}

// Bytes returns the file's content. The error, from a project's own template,
// is a schemas.Diagnostics.
func (f *File) Bytes() ([]byte, error) { return f.BytesIn(new(bytes.Buffer)) }

// BytesIn is Bytes that lays the file out in a buffer that the caller reuses.
func (f *File) BytesIn(scratch *bytes.Buffer) ([]byte, error) {
	scratch.Reset()
	var err error
	switch held, isHeld := f.Copied.(fsx.Bytes); {
	case isHeld:
		return held, nil
	case f.Copied != nil:
		_, err = f.Copied.WriteTo(scratch)
	case f.Layout != nil:
		err = f.Layout.LayOut(scratch)
	default:
		return f.Content, nil
	}
	return scratch.Bytes(), err
}

// A Block is our part of a text file that the team also edits.
type Block struct {
	Path  string
	Parts []Part
	// Personal is true in a home folder.
	Personal bool
}

// Text is the block with its marker lines.
func (b *Block) Text() string {
	parts := make([]string, len(b.Parts))
	for i, part := range b.Parts {
		parts[i] = part.Text
	}
	if b.Personal { // a model reads the first line in any repository, where .trellis/ is the project's
		return strings.Replace(block.Text(b.Path, parts), trellisdir.Name+"/", "your personal source, by -g", 1)
	}
	return block.Text(b.Path, parts)
}

// A Part is a paragraph or more of a block.
type Part struct {
	// Item is nil for text of our own, such as an import.
	Item *spec.Item
	Text string // ends with a line end
}

// A Merge is our entries in a settings file that the team also edits.
type Merge struct {
	Path      string
	Format    merge.Format
	Platforms []string
	Entries   []merge.Entry
}

// A Placement says which output brings an item to some platforms.
type Placement struct {
	Item      *spec.Item
	Path      string
	Platforms []string
}

// AlwaysOn counts the bytes that a client sends with every request.
type AlwaysOn struct {
	// Text is instructions and always-on rules, the team's own included.
	Text int `json:"text"`
	// Descriptions are those of agents and skills.
	Descriptions int `json:"descriptions"`
}

// SourcesOf lists the source files of an output. It is nil if path is none.
func (o *Output) SourcesOf(path string) (sources []string) {
	for _, file := range o.Files {
		if file.Path == path {
			sources = append(sources, file.Source)
		}
	}
	for _, placed := range o.Placements {
		if placed.Path == path {
			sources = append(sources, placed.Item.Source)
		}
	}
	for _, block := range o.Blocks {
		if block.Path == path && sources == nil {
			sources = []string{trellisdir.Config}
		}
	}
	for _, m := range o.Merges {
		for _, entry := range m.Entries {
			if m.Path == path && entry.Source != "" {
				sources = append(sources, entry.Source)
			}
		}
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

// MaxBytes bounds what is read at an output's path.
const MaxBytes = 2 * trellisdir.MaxAssetBytes

// Source names where a block's text comes from.
func (b *Block) Source() string {
	var sources []string
	if b != nil {
		for _, part := range b.Parts {
			if part.Item != nil && len(sources) < 2 {
				sources = slices.Compact(append(sources, part.Item.Source))
			}
		}
	}
	if len(sources) == 1 {
		return sources[0]
	}
	return trellisdir.Name + "/"
}
