package build

import (
	"cmp"
	"embed"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/block"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A Repo is what rendering knows of the team's own files, so that no output
// hides one. It reads only the few paths that platforms declare, and leaves
// errors to the plan, which meets the same paths.
type Repo struct {
	files  fs.FS
	absent []string

	realPaths map[string]string
	teamFiles map[string]TeamFile
	kept      map[string]string
}

// NewRepo looks at files as if the absent paths were not there. Nil files are
// an empty repository.
func NewRepo(files fs.FS, absent []string) *Repo {
	if files == nil {
		files = embed.FS{}
	}
	return &Repo{
		files: files, absent: slices.Sorted(slices.Values(absent)),
		realPaths: map[string]string{}, teamFiles: map[string]TeamFile{}, kept: map[string]string{},
	}
}

// Real returns where the links in a path lead. A link that leaves the
// repository, or leads back to itself, is not followed.
func (r *Repo) Real(name string) string {
	if resolved, known := r.realPaths[name]; known || !fs.ValidPath(name) || name == "." {
		return cmp.Or(resolved, name)
	}
	resolved := path.Join(r.Real(path.Dir(name)), path.Base(name))
	r.realPaths[name] = resolved // ends a circle of links
	if link, err := fs.ReadLink(r.files, resolved); err == nil && !path.IsAbs(link) {
		if target := path.Join(path.Dir(resolved), link); fs.ValidPath(target) {
			r.realPaths[name] = r.Real(target)
		}
	}
	return r.realPaths[name]
}

// Read returns a file's bytes, or nil if it is absent. A file that the source places a text in
// is never absent, so that the outputs are the same before and after it is written.
func (r *Repo) Read(name string) (data []byte) {
	if _, hidden := slices.BinarySearch(r.absent, r.Real(name)); !hidden && name != "" {
		data, _ = fsx.ReadFile(r.files, name, output.MaxBytes)
	}
	if data == nil && r.kept[r.Real(name)] != "" {
		return []byte{}
	}
	return data
}

// Exists reports whether a file is there.
func (r *Repo) Exists(name string) bool { return r.Read(name) != nil }

// A TeamFile is an instruction file as it would be without our block.
type TeamFile struct {
	Exists bool
	Text   string
	// Kept is the text in our block that the source places in this very file.
	Kept string
}

// Whole returns all the text that is in the file by the team's choice.
func (f TeamFile) Whole() string { return f.Text + f.Kept }

// Keep notes that the source places a text in an instruction file.
func (r *Repo) Keep(name, text string) { r.kept[r.Real(name)] += "\n" + text }

// TeamFile returns the team's part of an instruction file.
func (r *Repo) TeamFile(name string) TeamFile {
	file, known := r.teamFiles[name]
	if known {
		return file
	}
	content := r.Read(name)
	own, _ := block.Remove(name, content)
	decoded, err := text.Decode(own)
	if err != nil {
		decoded = string(own)
	}
	file.Text, file.Kept = strings.TrimSpace(decoded), r.kept[r.Real(name)]
	file.Exists = file.Whole() != "" || content != nil && !block.StartsFile(name, content)
	r.teamFiles[name] = file
	return file
}
