package platforms

// A PathSandbox says how a project turns on a client's own sandbox, and gives it paths.
type PathSandbox struct {
	File   string `toml:"file"`
	Format string `toml:"format"`
	// Settings turn the sandbox on.
	Settings []SandboxSetting `toml:"settings"`
	// YieldsTo lists the top-level keys with which a team chooses a sandbox of its own.
	// Where one has a value that is not ours, we write nothing, since ours might be looser.
	YieldsTo []string `toml:"yields_to"`
	// Project takes the paths in the project, and Outside those that start with / or ~/.
	Project SandboxPaths `toml:"project"`
	Outside SandboxPaths `toml:"outside"`

	// LinuxPrograms must be on the PATH for the sandbox to start on Linux.
	LinuxPrograms []string `toml:"linux_programs"`
	// NotOn lists the systems, by Go's names, where the client has no sandbox.
	NotOn []string `toml:"not_on"`
}

// SandboxPaths says where a path goes. The setting has {path} in its last key, or
// else in its value, which is then an element of a list.
type SandboxPaths struct {
	Hide    SandboxSetting `toml:"hide"`    // may not be read
	Protect SandboxSetting `toml:"protect"` // may not be changed; only a path with no wildcard
}

// A SandboxSetting is a value in the sandbox's file.
type SandboxSetting struct {
	Path  []string `toml:"path"`
	Value any      `toml:"value"`
	// Default leaves the team's own value in place.
	Default bool `toml:"default"`
}
