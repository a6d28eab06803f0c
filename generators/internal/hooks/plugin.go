package hooks

import (
	"path"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// bridgeTemplate opens every plugin: it runs the entries for an event.
const bridgeTemplate = "hook_bridge.js.tmpl"

// A PluginPage is the dot of a plugin's templates.
type PluginPage struct {
	Notice  string
	Root    string   // the project root from the plugin's folder, or the client's folder from the home folder
	Program []string // the words that start this program
	Advice  string   // what to say when they do not
	Entries []string // each as a JSON object
	// SessionVariable tells the client's shell commands their conversation.
	SessionVariable string
	// AgentDir is where a plugin that supplies sub-agents finds them. It is empty
	// if the project has none, or the client has sub-agents of its own.
	AgentDir string
	// Personal is true for the plugin in a client's home folder, which loads beside a project's.
	Personal bool
	Tools    string // a JSON object from Claude's tool names to the client's
}

// A pluginEntry is a hookEntry as the bridge reads it.
type pluginEntry struct {
	On       spec.Event  `json:"on"`
	Tools    string      `json:"tools,omitempty"`
	Run      string      `json:"run"`
	Commands []string    `json:"commands,omitempty"`
	Timeout  int64       `json:"timeout"`
	Missing  whenMissing `json:"missing,omitempty"`
	Warning  string      `json:"warning,omitempty"`
}

func (r *renderer) writePlugin(p *platforms.Platform, entries []hookEntry) {
	layout := &p.Hooks.Entries
	data := PluginPage{
		Notice:  prompt.NoticeFor(&r.Project.Config),
		Root:    path.Clean(strings.Repeat("../", strings.Count(layout.File, "/"))),
		Program: callback.ProgramWords(r.Project.Config.Runtime.Command),
		Advice:  inOwnWords(installAdvice, r.Project.Config.Personal),
		Tools:   text.JSON(p.Tools),
	}
	if layout.RunsAgents && len(r.nativeAgents(p)) > 0 {
		data.AgentDir = p.Agent.Folder()
	} else if len(entries) == 0 {
		return
	}
	if r.Project.Config.Personal {
		// A link may lead to the plugin, so it cannot find the client's folder from its own.
		// The path starts at the home folder where it can, since a dotfiles repository may take it to another machine.
		folder := path.Dir(path.Dir(layout.File))
		data.Personal, data.Root = true, strings.TrimPrefix(r.Repo.Mention(folder), "~/")
		data.AgentDir = strings.TrimPrefix(data.AgentDir, folder+"/")
	}
	if len(p.Session.Variables) > 0 {
		data.SessionVariable = p.Session.Variables[0]
	}
	for _, e := range entries {
		entry := pluginEntry{e.on, e.matcher, e.Head(), e.Commands, e.timeout.Milliseconds(), e.missing, ""}
		if e.missing == warn {
			entry.Warning = inOwnWords(missingWarning, e.User)
		}
		data.Entries = append(data.Entries, text.JSON(entry))
	}
	content := r.templates.Run(p, data, bridgeTemplate, layout.Template)
	r.Write(&output.File{Path: layout.File, Source: trellisdir.Config, Platforms: []string{p.Name}, Layout: content})
}
