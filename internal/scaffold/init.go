package scaffold

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/format/encode"
	"github.com/trellis-gen/trellis-gen/internal/format/yamledit"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/source/workflowmd"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// configSchemaFile lets editors check and complete the config.
const configSchemaFile = trellisdir.Name + "/schemas/config.json"

// InitOptions say what a new project starts with.
type InitOptions struct {
	Platforms []string
	Workflow  bool
	Examples  bool
}

// Init makes root a project. If it is one already, Init adds only what a project
// needs in order to work, so examples that the team deleted do not come back.
// It reports whether the project is new.
func Init(root string, options InitOptions) (created bool, err error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return false, err
	}
	if err := CheckRoot(tree); err != nil {
		return false, err
	}
	var files []file
	created = !fsx.ExistsIn(tree, trellisdir.Config)
	if created {
		// The config marks a project as existing. It comes after the source, so that a killed run starts over.
		files = append(startingFiles(tree, options), file{trellisdir.Config, []byte(ConfigText(options))})
	}
	schema, _ := schemas.Text("config") // the kind exists
	schema, _ = encode.PrettyJSON(json.RawMessage(schema))
	schema = append(schema, '\n')
	if have, _ := fs.ReadFile(tree, configSchemaFile); string(have) != string(schema) {
		files = append(files, file{configSchemaFile, schema})
	}
	for _, f := range files {
		if err := put(tree, f); err != nil {
			return false, err
		}
	}
	if tree.Home() != nil { // its lock and its state lie elsewhere
		return created, nil
	}
	return created, PrepareForGit(root)
}

// PrepareForGit tells git to merge generated.lock without conflicts, and to ignore
// the files that belong to one checkout.
func PrepareForGit(root string) error {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return err
	}
	return errors.Join(
		ensureLines(tree, trellisdir.Name+"/.gitattributes", "generated.lock merge=union"),
		ensureLines(tree, trellisdir.Name+"/.gitignore", ".runtime/", ".developer"))
}

// CheckRoot refuses the folders in which init would do harm.
func CheckRoot(tree *fsx.Tree) error {
	if tree.Home() != nil {
		return nil
	}
	home, _ := os.UserHomeDir()
	homeInfo, _ := os.Stat(home)
	if here, err := tree.Stat("."); err == nil && homeInfo != nil && os.SameFile(here, homeInfo) {
		return exit.Errorf(exit.Usage,
			"the home folder cannot be a project, since its %s holds channels; name a folder, or use -g", trellisdir.Name)
	}
	if err := git.RequireCheckedOut(tree.Abs("."), trellisdir.Config); err != nil {
		return exit.Errorf(exit.Usage, "%v", err) // a new config would take the place of the team's
	}
	config, _ := spec.ReadConfig(tree)
	if config.Platforms == nil && fsx.ExistsIn(tree, trellisdir.Name+"/.template-hashes.json") {
		return exit.Errorf(exit.Usage, "this is a Trellis project; bring it over with `trellis-gen import --from trellis`")
	}
	return nil
}

// startingFiles returns the workflow, its permissions and the examples that a new project starts with.
func startingFiles(tree *fsx.Tree, options InitOptions) (files []file) {
	if options.Workflow && !fsx.ExistsIn(tree, trellisdir.Workflow) {
		workflow, _ := fs.ReadFile(spec.Builtin().FS, "workflow.md") // it is embedded
		files = append(files, file{trellisdir.Workflow, workflow})
	}
	const permissions = trellisdir.Name + "/permissions"
	if options.Workflow && !fsx.ExistsIn(tree, permissions+".yaml") && !fsx.ExistsIn(tree, permissions+".yml") {
		rules := "# The workflow's commands that only read, so that a client need not ask about each.\nallow:\n  - " +
			strings.Join(workflowmd.ReadOnlyAllows("trellis-gen"), "\n  - ") + "\n"
		files = append(files, file{permissions + ".yaml", []byte(rules)})
	}
	hasSource := slices.ContainsFunc(Kinds(), func(kind string) bool {
		return fsx.ExistsIn(tree, trellisdir.Name+"/"+spec.Kind(kind).Folder())
	})
	if options.Examples && !hasSource && !fsx.ExistsIn(tree, trellisdir.Name+"/instructions.md") {
		files = append(files,
			starter(spec.KindInstructions, ""),
			starter(spec.KindAgent, "example-reviewer"),
			starter(spec.KindSkill, "example-release-notes"),
			starter(spec.KindCommand, "example-explain"),
			alwaysOn(starter(spec.KindRule, "example-docs")))
	}
	return files
}

// ConfigText returns the config of a new project.
func ConfigText(options InitOptions) string {
	config := "# yaml-language-server: $schema=schemas/config.json\n\n" +
		"# The clients to generate for. `trellis-gen platforms` lists them.\n" +
		yamledit.Entry("platforms", platformsValue(options.Platforms))
	if options.Workflow {
		config += "\n# Whether archiving a task or recording a session makes a git commit.\nsession_auto_commit: false\n"
	}
	return config
}

// Detect lists the platforms whose files the repository has, or else the default ones.
func Detect(root fs.FS) []string {
	all, _ := platforms.Open(root).Every() // generating reports a fault
	var found []string
	for _, p := range all {
		if p.DetectedIn(root) {
			found = append(found, p.Name)
		}
	}
	if found != nil {
		return found
	}
	for _, p := range all {
		if p.Default {
			found = append(found, p.Name)
		}
	}
	return found
}

// ensureLines appends to a file those of the wanted lines that it lacks.
func ensureLines(tree *fsx.Tree, path string, wanted ...string) error {
	content, err := fs.ReadFile(tree, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if completed := text.WithLines(string(content), wanted...); completed != string(content) {
		return put(tree, file{path, []byte(completed)})
	}
	return nil
}

// alwaysOn makes a comment of a rule's paths. Not every client can scope a rule, and
// a new project must not start with a loss.
func alwaysOn(rule file) file {
	rule.content = bytes.Replace(rule.content, []byte("\npaths:"), []byte("\n# To load it only with some files:\n# paths:"), 1)
	return rule
}
