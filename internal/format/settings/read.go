package settings

import (
	"errors"
	"io/fs"

	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// Found is what a client's settings hold, in the canonical model.
type Found struct {
	Servers []FoundServer
	Rules   []FoundRule
	Left    []Left
}

// An Origin is where something was found.
type Origin struct {
	File string
	// Claims record its entries in File as ours, for the lock. There are none for a
	// file of rules that we do not merge into.
	Claims []merge.Claim
}

// A FoundServer has the client's own keys as its overrides.
type FoundServer struct {
	*spec.Server
	Origin
}

// A FoundRule is a permission rule of a client.
type FoundRule struct {
	spec.Permission
	Origin
}

// Left is something that cannot move into the source, and so stays where it is.
type Left struct{ File, What, Why string }

type reader struct {
	root     fs.FS
	platform *platforms.Platform
	names    []string // of all the servers, whether or not they can move
	Found
}

// Read returns the MCP servers and permission rules that a repository gives a
// client. A file that does not parse gives a schemas.Diagnostics error.
func Read(root fs.FS, p *platforms.Platform) (Found, error) {
	r := &reader{root: root, platform: p}
	if err := r.servers(); err != nil {
		return Found{}, err
	}
	err := r.rules()
	return r.Found, err
}

// open returns the servers or rules in the file that Render would write to.
func (r *reader) open(settings platforms.SettingsFile) (file string, content any, err error) {
	for _, name := range settings.Files {
		data, err := fsx.ReadFile(r.root, name, merge.MaxBytes)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", nil, err
		}
		values, err := merge.Decode(name, formatOf(settings.Format), data)
		if err != nil {
			return "", nil, err
		}
		if file == "" {
			file, content = name, values.Get(settings.At...)
		} else if values.Get(settings.At...) != nil {
			r.leave(name, "its settings", file+" comes first")
		}
	}
	return file, content, nil
}

func (r *reader) leave(file, what, why string) { r.Left = append(r.Left, Left{file, what, why}) }

func originOf(file string, entry merge.Entry) Origin {
	claim, err := merge.ClaimOf(entry)
	if err != nil {
		return Origin{File: file} // a value that JSON lacks cannot be claimed
	}
	return Origin{file, []merge.Claim{claim}}
}
