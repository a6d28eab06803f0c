package localhook

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/merge"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// belowHooks send the root's instructions to a conversation and its sub-agents, if a file in the
// start folder hides them. The shared settings have no such entries: a start there would not load them.
func belowHooks(p *platforms.Platform) []callback.Hook {
	return []callback.Hook{
		{Platform: p.Name, Event: spec.SessionStart, Below: true},
		{Platform: p.Name, Event: spec.SubagentStart, Below: true},
	}
}

// belowEntries returns those hooks as settings, if the client gets a generated project's text from a file that can be hidden.
func belowEntries(root string, p *platforms.Platform) (entries []merge.Entry) {
	if !p.Folders.HidesAbove || p.Instructions.Bridge == "" ||
		!fsx.Exists(filepath.Join(root, p.Instructions.Bridge)) || !fsx.Exists(filepath.Join(root, lock.File)) {
		return nil
	}
	config, _ := spec.ReadConfig(os.DirFS(root)) // the defaults will do
	program := config.Runtime.Command
	if callback.IsRelative(program) {
		program = "cd " + text.ShellWords(filepath.ToSlash(root)) + " && " + program // this file is for one checkout alone
	}
	layout := &p.Hooks.Entries
	for _, hook := range belowHooks(p) {
		line := program + " " + hook.Head() + layout.Missing.Quiet
		if layout.Missing.Group {
			line = "(" + line + ")"
		}
		command := spec.Fields{{Key: "type", Value: "command"}, {Key: "command", Value: line}}
		entries = append(entries, merge.Entry{
			Path: placeOf(p, hook), Value: spec.Fields{{Key: "hooks", Value: []any{command}}}, Element: true,
		})
	}
	return entries
}

// placeOf returns the path of the list that holds a hook's entry.
func placeOf(p *platforms.Platform, hook callback.Hook) []string {
	return append(slices.Clone(p.Hooks.Entries.At), p.Hooks.Events[hook.Event])
}
