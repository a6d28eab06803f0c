// Package trellisdir names the files of a project's .trellis/ folder, and
// states the limits on what is read from it.
package trellisdir

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// Slash-separated paths from the project root.
const (
	Name        = ".trellis"
	Config      = Name + "/config.yaml"
	Permissions = Name + "/permissions.yaml"
	Workflow    = Name + "/workflow.md"
	Packs       = Name + "/packs"
	PackPins    = Name + "/packs.yaml"
	// Folders holds, under each sub-folder's own path, what is for that folder alone.
	Folders = Name + "/folders"
	// Policy holds what hooks need from the compiled source, so that they never
	// load the source itself.
	Policy = Name + "/policy.json"
	// ScopeIndex lists the texts that our hook sends when a call touches a matching file.
	ScopeIndex = Name + "/scoped.index"
	// Receipts holds a file for each import, with the lines that it added to the lock.
	Receipts = Name + "/imported"
	// Runtime holds this checkout's own state, and is never committed.
	Runtime = fsx.RuntimeDir
	// PendingImport lists the steps that an import has left to do. It exists only
	// while one is running, or after one was killed.
	PendingImport = Runtime + "/import.pending"
)

// Limits on source files. The schemas package has those on YAML.
const (
	MaxTextBytes   = 8 << 20  // a Markdown source, and a template's output
	MaxAssetBytes  = 64 << 20 // a file beside a skill
	MaxFolderDepth = 32
)

// ReadError reports a source file that cannot be read.
func ReadError(file string, err error) schemas.Diagnostic {
	return schemas.Errorf(schemas.FileStart(file), "cannot read this: %v", fsx.Cause(err))
}

// IsLitter reports whether a name is one that systems and tools leave behind.
func IsLitter(name string) bool {
	return slices.Contains([]string{".git", ".DS_Store", "Thumbs.db", "__pycache__"}, name)
}

// IsSource reports whether a path from the project root is .trellis/ or lies in it, and is
// neither what we write ourselves nor the runtime's data.
func IsSource(name string) bool {
	top, rest, _ := strings.Cut(name, "/")
	second, _, _ := strings.Cut(rest, "/")
	written := []string{"generated.lock", "imported", "policy.json", "scoped.index", "tasks", "workspace"}
	return top == Name && !strings.HasPrefix(second, ".") && !slices.Contains(written, second)
}

// A Source is a folder in the layout of .trellis/.
type Source struct {
	FS  fs.FS
	Dir string // how diagnostics name the folder
}

// Lines returns the lines of a file of the project at root, for a diagnostic to
// quote. A file that is missing, or is not text, has nothing to quote.
func Lines(root, file string) []string {
	data, _ := fsx.ReadFile(fsx.Files(root), file, MaxTextBytes)
	source, _ := text.Decode(data)
	return strings.Split(source, "\n")
}
