// Package supervisor starts workers and looks after them.
//
// A worker is three processes. The client does the work. The supervisor feeds
// it the channel's messages and records what it does. Above both, a keeper
// holds the worker's lock, and when the supervisor ends for whatever reason,
// kills what is left and makes sure that the log says so.
package supervisor

import (
	"runtime"
	"runtime/debug"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel"
	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/provider"
)

// A Plan is everything that is decided about a worker before it starts.
type Plan struct {
	ChannelDir string `json:"channelDir"`
	Name       string `json:"worker"`
	Provider   string `json:"provider"`
	SpawnedBy  string `json:"spawnedBy"`
	provider.Options
	Command   []string `json:"command"`
	Guarantee string   `json:"guarantee"`
	// Prompt can be large, so the keeper moves it into PromptFile.
	Prompt string `json:"systemPrompt"`

	Agent       string              `json:"agent,omitzero"`
	Files       []string            `json:"contextFiles,omitzero"`
	Manifests   []string            `json:"contextManifests,omitzero"`
	InboxPolicy channel.InboxPolicy `json:"inboxPolicy"`

	Task     string `json:"task,omitzero"` // its folder, from the project's root
	Worktree string `json:"worktree,omitzero"`
	Branch   string `json:"branch,omitzero"`
	// Request is what to ask for to start the same worker again.
	Request Request `json:"request"`
	// Rights is a digest of how the client is started and what it may do.
	Rights string `json:"rights"`

	TimeoutMS     int64 `json:"timeoutMs,omitzero"`
	WarnBeforeMS  int64 `json:"warnBeforeMs,omitzero"`
	IdleTimeoutMS int64 `json:"idleTimeoutMs"`
	MaxLive       int   `json:"maxLiveWorkers"`

	// env is inherited rather than written down, since it holds keys.
	env []string
}

func (p *Plan) worker() channel.Worker { return channel.At(p.ChannelDir).Worker(p.Name) }

// releaseMemory gives back garbage that would stay for as long as the worker idles.
func releaseMemory() {
	runtime.GC() // the first collection only demotes pooled buffers
	debug.FreeOSMemory()
}

// after is a timer's channel, or one that never fires for a limit of zero.
func after(ms int64) <-chan time.Time {
	if ms <= 0 {
		return nil
	}
	return time.After(time.Duration(ms) * time.Millisecond)
}
