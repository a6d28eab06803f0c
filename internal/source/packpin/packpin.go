// Package packpin reads packs.yaml, which pins each pack to a commit and a hash,
// and checks the vendored files against it.
package packpin

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// A Pack is a vendored folder in the source layout, with its pin.
type Pack struct {
	Name   string `yaml:"-" json:"name"`
	URL    string `yaml:"url" json:"url"`
	Ref    string `yaml:"ref,omitempty" json:"ref,omitempty"`
	Path   string `yaml:"path,omitempty" json:"path,omitempty"`
	Commit string `yaml:"commit" json:"commit"`
	Hash   string `yaml:"hash" json:"hash"`
	// Accepted and Grants record what the user has let the pack run; see Accepts.
	Accepted bool                   `yaml:"accepted,omitempty" json:"accepted"`
	Grants   map[GrantKind][]string `yaml:"grants,omitempty" json:"-"`

	trellisdir.Source `yaml:"-" json:"-"`
	At                schemas.Position `yaml:"-" json:"-"`
}

// Read lists a project's packs in order of precedence, which is by name. It
// neither validates nor verifies them, and so is quick enough for a hook.
func Read(root fs.FS) ([]Pack, schemas.Diagnostics) { return readPacks(root, schemas.Decode) }

// Load is Read with the pins validated.
func Load(root fs.FS) ([]Pack, schemas.Diagnostics) { return readPacks(root, schemas.Load) }

func readPacks(root fs.FS, decode schemas.Decoder) ([]Pack, schemas.Diagnostics) {
	data, err := fsx.ReadFile(root, trellisdir.PackPins, schemas.MaxDocumentBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, schemas.Diagnostics{trellisdir.ReadError(trellisdir.PackPins, err)}
	}
	var file struct {
		Packs map[string]Pack `yaml:"packs"`
	}
	doc, problems := decode("packs", trellisdir.PackPins, data, &file)
	var packs []Pack
	for _, name := range slices.Sorted(maps.Keys(file.Packs)) {
		pack := file.Packs[name]
		pack.Name, pack.At, pack.Dir = name, doc.KeyAt("packs", name), trellisdir.Packs+"/"+name
		if err := CheckName(name); err != nil {
			problems.Add(schemas.Errorf(pack.At, "%v", err))
			continue
		}
		pack.FS = fsx.Sub(root, pack.Dir)
		packs = append(packs, pack)
	}
	return packs, problems
}

// CheckName refuses a name that is not one plain folder on every system.
func CheckName(name string) error {
	if name == "" || len(name) > 64 || name[0] == '-' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-_") != "" {
		return fmt.Errorf("%q cannot name a pack: use up to 64 of a-z, 0-9, - and _", name)
	}
	return nil
}

// Holds reports whether a path from the project root is a file of some pack.
func Holds(file string) bool { return strings.HasPrefix(file, trellisdir.Packs+"/") }

// IsPolicyFile reports whether a path within a pack holds its permissions, hooks or MCP servers.
func IsPolicyFile(name string) bool {
	extension := path.Ext(name)
	return (extension == ".yaml" || extension == ".yml") &&
		slices.Contains([]string{"permissions", "hooks", "mcp"}, strings.TrimSuffix(name, extension))
}

// IsScript reports whether a path within a pack lies in a folder for what its hooks and servers run.
func IsScript(name string) bool {
	return strings.HasPrefix(name, "scripts/") || strings.HasPrefix(name, "hooks/")
}

// Verify reports a pack whose files are not the pinned ones.
func (p Pack) Verify() error {
	hash, err := Hash(p.FS)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("the files of the pack %q are missing from %s", p.Name, p.Dir)
	case err != nil:
		return fmt.Errorf("cannot read the pack %q: %w", p.Name, err)
	case hash != p.Hash:
		return fmt.Errorf("the files in %s are not the ones that were pinned", p.Dir)
	}
	return nil
}

// Hash identifies the names and contents of a folder's files. Line ends and
// modes do not count, since a checkout on Windows changes them.
func Hash(files fs.FS) (string, error) { return HashOf(files, func(string) bool { return true }) }

// HashOf is Hash for the files that count.
func HashOf(files fs.FS, counts func(name string) bool) (string, error) {
	var names []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case trellisdir.IsLitter(path.Base(name)) && entry.IsDir():
			return fs.SkipDir
		case !trellisdir.IsLitter(path.Base(name)) && !entry.IsDir() && counts(name):
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	type result struct {
		sum []byte
		err error
	}
	whole := sha256.New()
	for i, file := range parallel.Map(names, func(name string) result {
		sum, err := hashFile(files, name)
		return result{sum, err}
	}) {
		if file.err != nil {
			return "", file.err
		}
		fmt.Fprintf(whole, "%x %s\x00", file.sum, names[i])
	}
	return fmt.Sprintf("sha256:%x", whole.Sum(nil)), nil
}
