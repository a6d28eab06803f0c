package generators

import (
	"bytes"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/spec"
)

// OutputRevision is raised whenever the same source gives other bytes. A lock
// with a higher one stops an older program from undoing a newer one's work.
const OutputRevision = 1

// An Output is everything that a source compiles to. Paths are slash-separated
// and start at the project root.
type Output struct {
	Files  []*File
	Blocks []*Block
	Merges []*Merge

	Placements []Placement
	Losses     []Loss
	// HookEntries lists, by platform, the entries that call the hook adapter.
	HookEntries map[string][]hook.Entry
	// AlwaysOn is what each platform's client sends with every request.
	AlwaysOn map[string]*AlwaysOn
	// Ignored is true if git does not hold the files, so that they may be absent.
	Ignored bool
}

// A File is an output that is wholly ours.
type File struct {
	Path   string
	Source string
	// Item is nil for a file that comes from settings or hooks.
	Item      *spec.Item
	Platforms []string // those that it is written for
	// Content is nil for a file that a template lays out; use Bytes.
	Content    []byte
	Executable bool
	// Verbatim makes line ends count, for a skill's assets.
	Verbatim bool
	// Tracked keeps the file in git even with "outputs: ignored".
	Tracked bool

	// layOut runs when the text is needed, so that a large output is never
	// held in memory just to find that it is unchanged.
	layOut func(*bytes.Buffer) error
}

// Bytes returns the file's content. The error, from a project's own template,
// is a schemas.Diagnostics.
func (f *File) Bytes() ([]byte, error) { return f.bytesIn(new(bytes.Buffer)) }

func (f *File) bytesIn(scratch *bytes.Buffer) ([]byte, error) {
	if f.layOut == nil {
		return f.Content, nil
	}
	scratch.Reset()
	err := f.layOut(scratch)
	return scratch.Bytes(), err
}

// A Block is our part of a text file that the team also edits.
type Block struct {
	Path  string
	Parts []Part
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

// A Loss is a way in which a platform gets something other than the source.
type Loss struct {
	Class Class `json:"class"`
	// Kind is an item's kind, or "mcp", "permission" or "hook".
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Source   string `json:"source"`
	Platform string `json:"platform"`
	Detail   string `json:"detail"`
}

// Class says how much a Loss matters.
type Class string

// The classes. All but Changed are errors under --strict.
const (
	Widened Class = "widened" // more power or reach than the source gives
	Lost    Class = "lost"    // the client cannot express it
	Overlap Class = "overlap" // the client finds it more than once
	Changed Class = "changed" // the same meaning in another form
)
