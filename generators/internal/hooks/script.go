package hooks

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A ScriptPage is the dot of a hook script's template. Its texts are words of a POSIX shell.
type ScriptPage struct {
	Notice  string
	Root    string // the project root, from the script's folder
	Command string // the line that judges a call
	Refusal string // what to print if that fails; empty if the call may then go on
}

// writeScript holds to the project's rules those builds of a client that load no plugin.
func (r *renderer) writeScript(p *platforms.Platform, entries []hookEntry) {
	script := p.Hooks.Entries.Script
	if script.File == "" {
		return
	}
	report := func(class loss.Class, name, detail, fix string) {
		detail = "no plugin loads in " + script.For + ", " + detail
		r.Report(loss.Loss{
			Class: class, Kind: "hook", Name: name, Source: trellisdir.Config, Platform: p.Name, Detail: detail, Fix: fix,
		})
	}
	if slices.ContainsFunc(entries, func(e hookEntry) bool { return len(e.Commands) > 0 }) {
		report(loss.Lost, "plugin", "so the hooks of hooks.yaml do not run there", "do not rely on them there")
	}
	i := slices.IndexFunc(entries, func(e hookEntry) bool { return e.Event == spec.PreToolUse && e.missing != pass })
	if i < 0 || !r.Project.Guard.HasRules() && !slices.ContainsFunc(r.Project.Settings.Permissions, restricts) {
		return
	}
	if file := r.inTheWay(p, script.File); file != "" {
		report(loss.Widened, string(spec.PreToolUse),
			"and "+file+" is in the way of our script, so denies and guardrails lapse there", "move that file")
		return
	}
	data := ScriptPage{
		Notice:  prompt.NoticeFor(&r.Project.Config),
		Root:    path.Clean(strings.Repeat("../", strings.Count(script.File, "/"))),
		Command: r.Project.Config.Runtime.Command + " " + entries[i].Head(),
	}
	if entries[i].missing == block {
		data.Refusal = text.ShellWords(callback.Refusal(&p.Hooks, installAdvice))
	}
	r.Write(&output.File{
		Path: script.File, Source: trellisdir.Config, Platforms: []string{p.Name},
		Layout: r.templates.Run(p, data, script.Template), Executable: true,
	})
}

func restricts(rule spec.Permission) bool { return rule.Effect != spec.Allow }

// inTheWay names a file of the team's that is at the script's path, or where it needs a folder.
func (r *renderer) inTheWay(p *platforms.Platform, script string) string {
	if content := r.Repo.Read(script); content != nil && !bytes.Contains(content, []byte(callback.Marker(p.Name))) {
		return script
	}
	for folder := path.Dir(script); folder != "."; folder = path.Dir(folder) {
		if r.Repo.Exists(folder) {
			return folder
		}
	}
	return ""
}
