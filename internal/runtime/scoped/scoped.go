// Package scoped sends a model the text that is meant for some paths, where its client does not:
// once in a conversation, with the result of the first call that touches a matching file.
package scoped

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/format/scopeindex"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// Handler sends scoped text, and follows the events after which a model no longer has it.
func Handler() hook.Handler {
	return hook.Handler{
		Name: "scoped text", Events: []hook.Name{hook.SessionStart, hook.SubagentStart, hook.PostToolUse},
		SubagentsToo: true, PersonalToo: true, Handle: handle,
	}
}

func handle(e *hook.Event) (hook.Reply, error) {
	// Without an id we could only send the text with every call.
	if e.Session == "" {
		return hook.Reply{}, nil
	}
	index, err := os.Stat(indexOf(e))
	if errors.Is(err, fs.ErrNotExist) || err == nil && !index.Mode().IsRegular() {
		return hook.Reply{}, nil
	} else if err != nil {
		return hook.Reply{}, err
	}
	hidden := e.Platform.Hooks.HidesAgent
	switch {
	case e.Name == hook.SessionStart:
		err = sessionStarts(e)
	case e.Name == hook.SubagentStart && hidden:
		err = update(e, func(r *record) { r.countLaunched(+1) })
	case e.Name == hook.PostToolUse && e.Tool.Name == "Agent" && hidden:
		err = update(e, func(r *record) { r.countLaunched(-1) })
	case e.Name == hook.PostToolUse:
		return afterCall(e)
	}
	return hook.Reply{}, err
}

func indexOf(e *hook.Event) string {
	if e.Personal {
		return inPersonalState(trellisdir.ScopeIndex)
	}
	return filepath.Join(e.Root, trellisdir.ScopeIndex)
}

// inPersonalState returns a person's counterpart of a file that is directly in .trellis/.
func inPersonalState(name string) string {
	state, _ := trellisdir.PersonalState() // the adapter has found the home folder
	return filepath.Join(state, filepath.Base(name))
}

func afterCall(e *hook.Event) (reply hook.Reply, _ error) {
	c := call{Event: e, touched: touchedBy(e)}
	hits, err := c.search()
	if len(hits) == 0 {
		return reply, err
	}
	err = update(e, func(r *record) {
		r.followLog(e.Transcript, e.Platform.Hooks.CompactedMark)
		reply.Context = c.send(hits, r)
	})
	if err != nil {
		return hook.Reply{}, err // or every later call would send it again
	}
	return reply, nil
}

// A call is a tool call that has ended.
type call struct {
	*hook.Event
	touched map[string]touch // by path from the project root, or absolute outside it
}

func (c call) search() ([]scopeindex.Hit, error) {
	if len(c.touched) == 0 {
		return nil, nil
	}
	index, err := fsx.Open(indexOf(c.Event), os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer index.Close()
	return scopeindex.Search(index, c.Platform.Name, slices.Sorted(maps.Keys(c.touched)))
}

// send returns the texts that the model lacks, and adds to the record all that it now has.
func (c call) send(hits []scopeindex.Hit, r *record) string {
	agent, once := r.agentOf(c.Event), c.Platform.Hooks.LoadsOnce
	spender := agent
	if once == platforms.AllAgents {
		spender = ""
	}
	has, spent := text.SetOf(r.Sent[agent]), text.SetOf(r.Spent[spender])
	var due []scopeindex.Hit
	for _, hit := range hits {
		byClient := !spent[hit.File] && c.clientSends(hit, r.Start)
		if byClient && once != "" {
			r.Spent[spender] = append(r.Spent[spender], hit.File)
		}
		switch {
		case has[hit.File], hit.Folder != "" && match.PathWithin(r.Start, hit.Folder):
		case byClient, c.printed(hit):
			has[hit.File], r.Sent[agent] = true, append(r.Sent[agent], hit.File)
		case hit.Matched != nil:
			has[hit.File], due = true, append(due, hit)
		}
	}
	context, sent := c.compose(due)
	if sent != nil {
		r.Sent[agent] = append(r.Sent[agent], sent...)
	}
	return context
}

// clientSends reports whether this call makes the client load the text by itself, given where it started.
func (c call) clientSends(hit scopeindex.Hit, start string) bool {
	if hit.Own == platforms.AsRule && start != "" && c.Platform.Folders.OwnRules {
		return false
	}
	dialect := &c.Platform.Hooks
	tools := dialect.Loads[hit.Own]
	if c.Failed || !slices.ContainsFunc(hit.Matched, func(file string) bool { return !c.touched[file].elsewhere }) {
		return false
	}
	if c.Tool.Name == "Bash" && dialect.PlainRead != nil && dialect.PlainRead.Regexp().MatchString(c.Tool.Command) {
		return slices.Contains(tools, "Read")
	}
	return slices.Contains(tools, c.Tool.Name)
}
