// Package generators compiles a source into the files of each platform, in
// three steps. Render is pure: it turns the source into an Output. NewPlan
// compares that with the disk and the lock. Plan.Apply writes the difference.
// Open does the loading for a project on disk.
package generators

import (
	"io/fs"

	"github.com/trellis-gen/trellis-gen/generators/internal/build"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/plan"
	"github.com/trellis-gen/trellis-gen/generators/internal/render"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// What Render returns.
type (
	// Output is everything that a source compiles to: Files, Blocks, Merges and Losses.
	Output = output.Output
	// File is an output that is wholly ours. Its Bytes method gives the content.
	File = output.File
	// Block is our part of a text file that the team also edits.
	Block = output.Block
	// Placement says which output brings an item to some platforms.
	Placement = output.Placement
	// Merge is our entries in a settings file that the team also edits.
	Merge = output.Merge
	// Part is a paragraph or more of a Block.
	Part = output.Part
	// AlwaysOn counts the bytes that a client sends with every request.
	AlwaysOn = output.AlwaysOn
	// Loss is a way in which a platform gets something other than the source.
	Loss = loss.Loss
	// Class says how much a Loss matters.
	Class = loss.Class
)

// The classes of Loss.
const (
	Widened = loss.Widened
	Lost    = loss.Lost
	Overlap = loss.Overlap
	Changed = loss.Changed
)

// OutputRevision is raised whenever the same source gives other bytes.
const OutputRevision = output.Revision

// LockFile is the committed record of what was generated, from the project root.
const LockFile = lock.File

// What NewPlan takes and returns.
type (
	// Options say which files of the team a run may replace.
	Options = plan.Options
	// Plan is the difference between an Output and the disk: Changes and Conflicts.
	Plan = plan.Plan
	// Change is one file to write or remove.
	Change = plan.Change
	// Action is what a Change does.
	Action = plan.Action
	// Conflict is text that we would overwrite and did not write.
	Conflict = plan.Conflict
)

// The actions of a Change.
const (
	Create = plan.Create
	Update = plan.Update
	Remove = plan.Remove
)

// ErrConflicts means that a plan was not applied, because of its Conflicts.
var ErrConflicts = plan.ErrConflicts

// ErrUnfinishedImport means that a plan was not applied, because an import of
// the project was interrupted. The generate and import commands finish it.
var ErrUnfinishedImport = plan.ErrUnfinishedImport

// Render compiles a project for the enabled platforms. It writes nothing, and reads
// only repo: the repository's root, or nil for an empty one. There it looks for the
// team's own instruction and settings files, which no output may hide. The output
// is usable only if no diagnostic is an error.
func Render(project *spec.Project, enabled []*platforms.Platform, repo fs.FS) (*Output, schemas.Diagnostics) {
	return render.Render(project, enabled, build.NewRepo(repo, nil))
}

// NewPlan compares an output with the project at root. It writes nothing.
func NewPlan(root string, out *Output, options Options) (*Plan, error) {
	return plan.New(root, out, options)
}
