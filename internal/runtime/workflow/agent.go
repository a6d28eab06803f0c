package workflow

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/policy"
	"github.com/trellis-gen/trellis-gen/internal/runtime/task"
	"github.com/trellis-gen/trellis-gen/schemas"
)

const (
	// injectedMarker is what agents written for Trellis look for, before they
	// load their context themselves.
	injectedMarker = "<!-- trellis-hook-injected -->\n"
	// taskLabel starts the line by which a prompt gives a sub-agent its task.
	taskLabel = "Active task:"

	unlimited         = math.MaxInt32
	maxOmissionsBytes = 4000
	maxNameWords      = 8
)

type document struct{ name, label string }

// documents are a task's own files, the most needed first.
func documents() []document {
	return []document{{"prd.md", "Requirements"}, {"design.md", "Design"}, {"implement.md", "Plan"}}
}

// DocumentNames lists the files of a task that whoever works on it is given.
func DocumentNames() (names []string) {
	for _, document := range documents() {
		names = append(names, document.name)
	}
	return names
}

func contextTag(manifest string) string {
	return fmt.Sprintf("task-context manifest=%q", strings.TrimSuffix(manifest, ".jsonl")+".jsonl")
}

// launchContext is what a hook gives a sub-agent that starts with prompt.
func (c *Conversation) launchContext(manifest, prompt string, limit int) string {
	if strings.Contains(prompt, injectedMarker+"<"+contextTag(manifest)) {
		return "" // another hook entry for this event has added it already
	}
	current, err := c.chooseTask(namedTask(prompt, c.isTask))
	if err != nil {
		// Quietly taking the current task instead could be the wrong work.
		return injectedMarker + tagged(contextTag(manifest),
			"The task that your prompt names cannot be loaded: "+inline(err.Error()),
			"Find it with "+c.command("task list")+" and load it with "+c.pullCommand(manifest)+", or report this.")
	}
	caveat := ""
	if prompt == "" && current.Task != nil { // some clients keep the prompt from their hooks
		caveat = "If your prompt names another task than this one, run " + c.pullCommand(manifest) + " and use that instead."
	}
	return c.agentContext(current, manifest, caveat, orUnlimited(limit))
}

func (c *Conversation) pullCommand(manifest string) string {
	return c.command("context agent " + strings.TrimSuffix(manifest, ".jsonl") + " --task <folder>")
}

// namedTask returns the task that a prompt's "Active task:" line names, or "".
// The name is the line's first word, unless more words make that of a task.
func namedTask(prompt string, isTask func(ref string) bool) string {
	const markup, punctuation = " \t*_`'\"<>", ".,;:。，；"
	for line := range strings.Lines(prompt) {
		line = strings.TrimLeft(line, "#-+"+markup)
		label, rest, _ := strings.Cut(strings.Replace(line, "：", ":", 1), ":")
		if !strings.EqualFold(strings.TrimRight(label, markup)+":", taskLabel) {
			continue
		}
		words := strings.Fields(strings.TrimLeft(rest, markup))
		if len(words) == 0 || strings.EqualFold(strings.Trim(words[0], "()."+markup), "none") {
			return ""
		}
		name := func(count int) string { return strings.TrimRight(strings.Join(words[:count], " "), punctuation+markup) }
		for count := min(len(words), maxNameWords); count > 1; count-- {
			if isTask(name(count)) {
				return name(count)
			}
		}
		return name(1)
	}
	return ""
}

// isTask reports whether ref is the path or the whole name of an active task.
func (c *Conversation) isTask(ref string) bool {
	t := c.store.Named(path.Base(ref))
	return t != nil && t.Err == nil && !t.Archived()
}

// AgentContext is what an agent is given of the task ref, or of the current
// one if that is "". The name is that of the agent or of its manifest.
func (c *Conversation) AgentContext(name, ref string) (string, error) {
	if name == "" || strings.ContainsAny(name, `/\`) {
		return "", exit.Errorf(exit.Usage, "%q is not the name of a manifest, such as implement", name)
	}
	if policy, err := policy.Read(os.DirFS(c.store.Root)); err == nil {
		agent, _ := policy.Agent(name) // without one, name is a manifest
		name = cmp.Or(agent.Context, name)
	}
	current, err := c.chooseTask(ref)
	if err != nil {
		return "", err
	}
	if meant := c.mistypedManifest(current.Task, name); meant != "" {
		return "", exit.Errorf(exit.Usage, "there is no manifest %q; did you mean %q?", name, meant)
	}
	return c.agentContext(current, name, "", unlimited), nil
}

// mistypedManifest returns the manifest of which name seems a misspelling, or "".
func (c *Conversation) mistypedManifest(t *task.Task, name string) string {
	if t == nil {
		return ""
	}
	name = strings.TrimSuffix(name, ".jsonl")
	known := append(c.store.Manifests(t), c.store.ManifestsInUse()...)
	if slices.Contains(known, name) {
		return ""
	}
	return schemas.Nearest(name, known)
}

// chooseTask returns the task ref, or the current one if that is "". A damaged
// task.json does not keep an agent from the task's other files.
func (c *Conversation) chooseTask(ref string) (task.Current, error) {
	if ref != "" {
		t, err := c.store.Find(ref)
		return task.Current{Task: t}, err
	}
	current := c.store.Current(c.key)
	current.Task = cmp.Or(current.Task, current.Damaged)
	return current, nil
}

func (c *Conversation) agentContext(current task.Current, manifest, caveat string, limit int) string {
	tag := contextTag(manifest)
	room := limit - len(injectedMarker+tagged(tag, caveat)+"\n")
	if current.Task == nil {
		_, header := stateOf(current)
		body := joinNonEmpty("\n", header,
			"There is no task to load. If your prompt names one, run "+c.pullCommand(manifest)+
				"; otherwise work from the prompt alone.",
			c.specPointer(nil))
		return injectedMarker + tagged(tag, clipLines(body, room))
	}
	return injectedMarker + tagged(tag, caveat, c.taskFiles(current.Task, manifest, room))
}

// taskFiles lays out a task's manifest entries and then its documents, in at
// most limit bytes. The documents get their share of the room first.
func (c *Conversation) taskFiles(t *task.Task, manifest string, limit int) string {
	limits := c.config.Tasks.ContextInjection
	files, omitted := c.store.ContextFiles(t, manifest)
	head := fmt.Sprintf("%s %s\nTitle: %s\nStatus: %s", taskLabel, inline(c.store.Show(t)), inline(t.Title), inline(t.Status))
	if start := t.StartCommit(); start != "" {
		head += "\nChanges since it started: `git diff --merge-base " + start + "`"
	}
	if len(files) == 0 {
		head += "\n" + clipLines(inline(path.Base(t.ManifestFile(manifest)))+" gives no files. "+c.specPointer(t), limit/8)
	}
	omissionsRoom := min(maxOmissionsBytes, limit/6)
	b := &bundle{room: limit - len(head) - omissionsRoom, budget: orUnlimited(limits.MaxTotalBytes), seen: map[string]bool{}}

	var own, listed []string
	for i, document := range documents() {
		rel := c.store.Show(t) + "/" + document.name
		file, err := c.store.Document(t, document.name)
		if err == nil {
			own = append(own, b.addDocument(file, document.label, orUnlimited(limits.MaxArtifactBytes), i == 0))
		} else if i == 0 || !errors.Is(err, task.ErrNotFound) {
			b.omitted = append(b.omitted, task.Omission{Path: rel, Why: err.Error()})
		}
	}
	for _, file := range files {
		listed = append(listed, b.add(file, "", orUnlimited(limits.MaxFileBytes), min(b.room, b.budget)))
	}
	omissions := listOmissions(append(b.omitted, omitted...), t.ManifestFile(manifest), omissionsRoom)
	return head + strings.Join(listed, "") + strings.Join(own, "") + omissions
}

func orUnlimited(limit int) int {
	if limit <= 0 {
		return unlimited
	}
	return limit
}
