package platforms

import (
	"cmp"
	"errors"
	"io/fs"

	"github.com/pelletier/go-toml/v2"
)

const trustFile = "trust.toml"

// Trust is a platform's trust.toml: what a user must do in the client before it
// loads a project's files, and where the client records that. It is a file of
// its own because hooks, which read platform.toml on every call, seldom need it.
type Trust struct {
	// Folder holds the user's settings, from the home folder. Variable moves it.
	Folder   string `toml:"folder"`
	Variable string `toml:"variable"`

	// RootOnly lists what the client does not load when it starts in a sub-folder.
	RootOnly []string `toml:"root_only"`

	Steps []TrustStep `toml:"steps"`
	// Switches are settings that turn every hook off.
	Switches []Proof `toml:"switches"`
	// Stricter are the user's settings that a project's sandbox would replace with looser ones.
	Stricter []Proof `toml:"stricter"`
	// OuterImports are the records by which the client follows an import that leads out of its start folder.
	OuterImports []Proof `toml:"outer_imports"`
}

// A TrustStep is one approval.
type TrustStep struct {
	// Each is "hook", "agent" or "server" for an approval of each of them, else empty.
	Each string `toml:"each"`
	// For lists the parts of a source that need the step. Without it, every project does.
	For []string `toml:"for"`
	// When, if given, are settings of which one must hold for the client to want the step.
	When []Proof `toml:"when"`
	// Without says what the client does until the step is taken, and Do how to take it.
	Without string `toml:"without"`
	Do      string `toml:"do"`
	// Any one of Proofs shows that the step was taken. With none, nothing can tell.
	Proofs []Proof `toml:"proofs"`
	// Any one of Refusals outranks them.
	Refusals []Proof `toml:"refusals"`
}

// A Proof is a value in a client's settings, or in the environment.
//
// At and Is may hold {root} for the project or its repository, {above} for the
// project or any folder above it, and {name} and {digest} for a hook or an agent.
type Proof struct {
	// File is in Trust.Folder, or in the project if it starts with "./". With * in its name, any such file counts.
	File     string   `toml:"file"`
	At       []string `toml:"at"`
	Variable string   `toml:"variable"`
	// Is lists the values that count. A list counts if an element does.
	Is []string `toml:"is"`
	// IsNot, in place of Is, makes any value of a file count but these.
	IsNot []string `toml:"is_not"`
}

// Trust reads the platform's trust.toml. Without one, no step is needed.
func (p *Platform) Trust() (Trust, error) {
	var trust Trust
	// A platform that extends another is another program, so this file is not inherited.
	data, path, err := p.locate(trustFile, []folder{{name: p.Name, projectOnly: p.own}, {name: SharedDir}})
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return trust, nil
	case err != nil:
		return trust, err
	case path == "": // a test validates the built-in files
		err = toml.Unmarshal(data, &trust)
		return trust, err
	}
	var values table
	file, problems := parseTOML(path, data)
	if problems == nil {
		_, problems = file.check("trust", &values)
	}
	err = cmp.Or(problems.Err(), decode(values, &trust))
	return trust, err
}
