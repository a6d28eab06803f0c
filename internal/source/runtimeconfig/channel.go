package runtimeconfig

// Channel holds the settings under "channel".
type Channel struct {
	WorkerGuard WorkerGuard `yaml:"worker_guard"`
	// TrustedContextDirs lie outside the project and may hold workers' context.
	TrustedContextDirs []string `yaml:"trusted_context_dirs"`
	// TrustLinks trusts the Markdown in a linked tasks or workspace folder.
	TrustLinks bool `yaml:"auto_trust_trellis_symlinks"`
}

// WorkerGuard keeps forgotten workers from piling up. Zero lifts a limit.
type WorkerGuard struct {
	// IdleTimeout is a duration, or a bare number of milliseconds.
	IdleTimeout    string `yaml:"idle_timeout"`
	MaxLiveWorkers int    `yaml:"max_live_workers"`
}

// DefaultChannel returns the settings of a config that has none.
func DefaultChannel() Channel {
	return Channel{WorkerGuard: WorkerGuard{IdleTimeout: "5m", MaxLiveWorkers: 6}, TrustLinks: true}
}
