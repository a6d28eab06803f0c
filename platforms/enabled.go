package platforms

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Enabled lists, in order, the platforms that a list of names turns on.
// spec.AllPlatforms stands for each one that is not opt-in. Unknown names are passed over.
func (c *Catalog) Enabled(listed []string) []string {
	all := slices.Contains(listed, spec.AllPlatforms)
	return slices.DeleteFunc(c.Names(), func(name string) bool {
		return !slices.Contains(listed, name) && (!all || c.isOptIn(name))
	})
}

// Every reads all the platforms that there are, the opt-in ones too.
func (c *Catalog) Every() ([]*Platform, schemas.Diagnostics) { return c.Select(c.Names()) }

// isOptIn is much quicker than Get, which reports the faults that it passes over.
func (c *Catalog) isOptIn(name string) bool {
	source, err := fsx.ReadFile(c.project, projectFile(name), schemas.MaxDocumentBytes)
	if err != nil {
		return builtinIsOptIn(name)
	}
	var values table
	if lineNestedPast(string(source), schemas.MaxDepth) == 0 {
		_ = toml.Unmarshal(bytes.TrimPrefix(source, []byte("\ufeff")), &values)
	}
	if stated := get(values, "opt_in"); stated != nil {
		return stated == true
	}
	return extendsItself(name, values) && builtinIsOptIn(name)
}

// builtinIsOptIn looks only at the start of the file, where a test makes sure that the key is.
func builtinIsOptIn(name string) bool {
	file, err := builtin.Open(name + "/" + dataFile)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	var start [64]byte
	n, _ := io.ReadFull(file, start[:])
	return bytes.Contains(start[:n], []byte("\nopt_in = true\n"))
}

func extendsItself(name string, values table) bool {
	return strings.EqualFold(strings.TrimSpace(fmt.Sprint(get(values, "extends"))), name)
}

// isOwn reports whether a project's file describes a platform of the project's own, and
// is no copy or change of a built-in one. A project may have had its platform before we
// added an opt-in one of that name. Such a file has no opt_in key, and takes nothing from ours.
func isOwn(name string, values table) bool {
	return !isBuiltin(name) || builtinIsOptIn(name) && get(values, "opt_in") == nil && !extendsItself(name, values)
}

// Successor returns the platform that was once called by a name, or "".
func (c *Catalog) Successor(former string) string {
	every, _ := c.Every() // a broken platform is nobody's successor
	for _, p := range every {
		if slices.ContainsFunc(p.FormerNames, func(name string) bool { return sameKey(name, former) }) {
			return p.Name
		}
	}
	return ""
}

// DetectedIn reports whether a repository shows that its team uses the client.
func (p *Platform) DetectedIn(root fs.FS) bool {
	for file, word := range p.DetectText {
		if data, _ := fsx.ReadFile(root, file, schemas.MaxDocumentBytes); bytes.Contains(data, []byte(word)) {
			return true
		}
	}
	return slices.ContainsFunc(p.Detect, func(path string) bool { return fsx.ExistsIn(root, path) })
}
