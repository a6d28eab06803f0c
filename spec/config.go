package spec

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/runtimeconfig"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// Config is .trellis/config.yaml, with defaults filled in.
type Config struct {
	// Platforms are the enabled platforms' names, or AllPlatforms.
	Platforms []string `yaml:"platforms"`
	// Builtin turns on the built-in pack and its workflow hooks.
	Builtin bool    `yaml:"builtin"`
	Outputs Outputs `yaml:"outputs"`
	// Models maps a model name and a platform to that platform's model.
	Models   map[string]map[string]string `yaml:"models"`
	Dispatch map[string]Dispatch          `yaml:"dispatch"`
	// Budget is how many bytes any one client may be sent at the start; 0 is no limit.
	Budget int `yaml:"budget"`
	// Accept lists the losses that the team knows of, as PLATFORM or PLATFORM/NAME.
	Accept  []string      `yaml:"accept"`
	Runtime RuntimeConfig `yaml:"runtime"`

	Tasks   runtimeconfig.Tasks   `yaml:",inline"`
	Channel runtimeconfig.Channel `yaml:"channel"`

	// Personal is true for a person's source, whose outputs go to the clients' home folders.
	Personal bool `yaml:"-"`
	// Document locates the settings in the file.
	Document *schemas.Document `yaml:"-"`
}

// Accepts reports whether an entry of Accept covers a platform's losses for a name.
func (c Config) Accepts(platform, name string) bool {
	return slices.Contains(c.Accept, platform) || slices.Contains(c.Accept, AcceptEntry(platform+"/"+name))
}

// AcceptEntry is an entry of Accept in the one spelling in which entries are compared.
func AcceptEntry(typed string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(typed)), ":", "/")
}

// AllPlatforms stands for every platform in a list of them.
const AllPlatforms = "all"

// RuntimeConfig says how generated files call this program.
type RuntimeConfig struct {
	Command   string    `yaml:"command"`
	IfMissing IfMissing `yaml:"if_missing"`
}

// IfMissing says what permission rules and agents' limits do on a machine without this program.
type IfMissing string

// The values of IfMissing.
const (
	BlockIfMissing IfMissing = "block"
	WarnIfMissing  IfMissing = "warn"
)

// Outputs says whether generated files belong in git.
type Outputs string

// The values of Outputs.
const (
	Committed Outputs = "committed"
	Ignored   Outputs = "ignored"
)

// Dispatch says how a platform runs agents.
type Dispatch string

// The values of Dispatch.
const (
	Native Dispatch = "native" // as the client's own sub-agents
	Inline Dispatch = "inline" // as skills or rules that the main conversation follows
)

// ReadConfig reads the config of the project at root without validating it,
// which is quick enough for a hook. A missing file gives the defaults.
func ReadConfig(root fs.FS) (Config, error) {
	config, problems := readConfig(root, schemas.Decode)
	return config, problems.Err()
}

func readConfig(root fs.FS, decode schemas.Decoder) (Config, schemas.Diagnostics) {
	_, noWorkflow := fs.Stat(root, trellisdir.Workflow)
	config := Config{
		Builtin: noWorkflow == nil,
		Outputs: Committed,
		Runtime: RuntimeConfig{Command: "trellis-gen", IfMissing: BlockIfMissing},
		Tasks:   runtimeconfig.DefaultTasks(),
		Channel: runtimeconfig.DefaultChannel(),
	}
	config.Personal = fsx.HomeOf(root) != nil
	data, err := fsx.ReadFile(root, trellisdir.Config, schemas.MaxDocumentBytes)
	var problems schemas.Diagnostics
	config.Document, problems = decode("config", trellisdir.Config, data, &config)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		problems.Add(trellisdir.ReadError(trellisdir.Config, err))
	}
	config.Platforms = lowerAll(config.Platforms)
	for i, entry := range config.Accept {
		config.Accept[i] = AcceptEntry(entry)
	}
	config.Dispatch = lowerKeys(config.Dispatch)
	for name, models := range config.Models {
		config.Models[name] = lowerKeys(models)
	}
	config.Models = lowerKeys(config.Models)
	config.readDispatchModes()
	problems.Add(config.Tasks.ResolvePackages(config.Document)...)
	return config, problems
}

// readDispatchModes reads Trellis's spelling, PLATFORM.dispatch_mode.
func (c *Config) readDispatchModes() {
	for i := 0; i+1 < len(c.Document.Root.Content); i += 2 {
		platform := c.Document.Root.Content[i].Value
		mode := c.Document.Find(platform, "dispatch_mode")
		if mode != nil && mode.Value == string(Inline) && c.Dispatch[platform] == "" {
			c.Dispatch[platform] = Inline
		}
	}
}

func lowerAll(names []string) []string {
	for i, name := range names {
		names[i] = strings.ToLower(name)
	}
	return names
}

func lowerKeys[V any](byName map[string]V) map[string]V {
	lowered := make(map[string]V, len(byName))
	for name, value := range byName {
		lowered[strings.ToLower(name)] = value
	}
	return lowered
}
