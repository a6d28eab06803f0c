package guardrules

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// The folders that hold a project's own rules.
const (
	Folder = trellisdir.Name + "/guard"
	// RootFolder may be a folder of source code too, so it is read leniently.
	RootFolder = "trellis"
)

// A layer is a kind of rule file, named by the first word of the file's name, as in
// action.git.yaml. Examples for `guard test` have a layer of their own.
const (
	projectLayer = "project"
	taskLayer    = "task"
	actionLayer  = "action"
	outputLayer  = "output"
	testsLayer   = "tests"
)

// Layer returns the layer that a file of this name holds, or "".
func Layer(name string) string {
	layer, _, _ := strings.Cut(strings.ToLower(name), ".")
	if !isYAMLOrJSON(name) || !slices.Contains(guardLayers(), layer) {
		return ""
	}
	return layer
}

func guardLayers() []string {
	return []string{projectLayer, taskLayer, actionLayer, outputLayer, testsLayer}
}

func isYAMLOrJSON(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// A guardReader gathers rules from several folders.
type guardReader struct {
	decode    schemas.Decoder
	withCases bool
	guard     Set
	cases     []Case
	problems  schemas.Diagnostics
}

// Read reads the rules of the project at root quickly enough for a hook.
// It skips the schemas, so its messages say less than those of Load.
func Read(root fs.FS) (*Set, schemas.Diagnostics) {
	r := &guardReader{decode: schemas.DecodeStrict}
	r.read(root)
	return &r.guard, r.problems
}

// Load reads and validates the rules and their examples.
func Load(root fs.FS) (*Set, []Case, schemas.Diagnostics) {
	r := &guardReader{decode: schemas.Load, withCases: true}
	r.read(root)
	return &r.guard, r.cases, r.problems.Sorted()
}

// PackCommands lists the commands that a pack's rules would run.
func PackCommands(pack trellisdir.Source) (grants []packpin.Grant) {
	r := &guardReader{decode: schemas.DecodeStrict}
	r.folder(guardFolder{Source: pack, dir: "guard", runs: true})
	add := func(at schemas.Position, commands ...string) {
		for _, command := range commands {
			grants = append(grants, packpin.Grant{Kind: packpin.GuardCommand, Text: command, At: fmt.Sprintf("%s:%d", at.File, at.Line)})
		}
	}
	for _, checkpoint := range r.guard.Checkpoints {
		add(checkpoint.At, checkpoint.Run)
	}
	for _, workflow := range r.guard.Workflows {
		for _, step := range workflow.Steps {
			add(step.At, step.Commands...)
		}
	}
	return grants
}

// A guardFolder is a folder of rules within a source.
type guardFolder struct {
	trellisdir.Source
	dir  string
	runs bool   // whether its commands may run
	pack string // its name; empty for the project
}

func (r *guardReader) read(root fs.FS) {
	r.folder(guardFolder{Source: trellisdir.Source{FS: root}, dir: Folder, runs: true})
	r.folder(guardFolder{Source: trellisdir.Source{FS: root}, dir: RootFolder, runs: true})
	packs, problems := packpin.Read(root)
	r.problems.Add(problems...)
	for _, pack := range packs {
		r.folder(guardFolder{Source: pack.Source, dir: "guard", runs: pack.Accepted, pack: pack.Name})
	}
}

func (r *guardReader) folder(f guardFolder) {
	entries, err := fs.ReadDir(f.FS, f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && f.dir != RootFolder {
		r.problems.Add(trellisdir.ReadError(path.Join(f.Dir, f.dir), err))
	}
	for _, entry := range entries {
		name := entry.Name()
		file, layer := path.Join(f.Dir, f.dir, name), Layer(name)
		switch {
		case layer == "" && f.dir != RootFolder && isYAMLOrJSON(name) && name[0] != '.':
			r.problems.Add(schemas.Errorf(schemas.FileStart(file), "this file is not read").
				WithHint("name it project.yaml, task.TYPE.yaml, action.NAME.yaml, output.yaml or tests.yaml"))
		case layer == "", layer == testsLayer && !r.withCases:
		default:
			data, err := fsx.ReadFile(f.FS, f.dir+"/"+name, schemas.MaxDocumentBytes)
			if err != nil {
				r.problems.Add(trellisdir.ReadError(file, err))
				continue
			}
			(&guardFile{guardReader: r, folder: f, name: file, layer: layer, data: data}).read()
		}
	}
}

// LoadPack reads and validates the rules of one pack, as if it were accepted.
func LoadPack(pack trellisdir.Source) (Set, schemas.Diagnostics) {
	r := &guardReader{decode: schemas.Load, withCases: true}
	r.folder(guardFolder{Source: pack, dir: "guard", runs: true, pack: path.Base(pack.Dir)})
	return r.guard, r.problems
}
