// Package doctor checks that a project's generated files will work on this
// machine: that the program can be found, the files are current, and each
// client will run its hooks.
package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/localhook"
	"github.com/trellis-gen/trellis-gen/internal/migrate/unimported"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard"
	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/internal/trust"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Status is how a check came out.
type Status string

// The statuses.
const (
	OK      Status = "ok"
	Unknown Status = "unknown" // the client keeps no record that we can read
	ToDo    Status = "todo"    // a step that only the user can take, if they use that client
	Failed  Status = "failed"
)

// A Finding is the result of one check.
type Finding struct {
	// Check is program, outputs, unimported, git, git-hook, hooks, command, local, user-hook, sandbox, trust, folder or hidden.
	Check    string `json:"check"`
	Platform string `json:"platform,omitempty"`
	Status   Status `json:"status"`
	Detail   string `json:"detail"`
	Fix      string `json:"fix,omitempty"`
}

const regenerate = "run `trellis-gen generate`"

// Examine runs every check, for all of the project's platforms or the named
// ones, as a client would find things if it started in dir.
func Examine(project *generators.Project, dir string, only []string) ([]Finding, error) {
	plan, err := project.Plan()
	if err != nil {
		return nil, err
	}
	findings := []Finding{checkProgram(project), checkOutputs(plan)}
	if items := unimported.In(project).Find(plan); items != nil { // the team may want it so, and it breaks nothing
		finding, command := unimported.Describe(items)
		findings = append(findings, Finding{
			Check: "unimported", Status: OK, Detail: finding, Fix: "to share that with the other clients, run `" + command + "`",
		})
	}
	if err := git.Require(git.Oldest); err != nil {
		findings = append(findings, Finding{Check: "git", Status: Failed, Detail: err.Error(), Fix: "update git"})
	}
	if guard.LacksGitHook(project.Root) {
		findings = append(findings, Finding{
			Check: "git-hook", Status: ToDo, Detail: "git does not hold this worktree's commits to the guardrails",
			Fix: "run `trellis-gen guard install`",
		})
	}
	hidden := newHiddenCheck(project)
	for _, p := range project.Platforms {
		if len(only) > 0 && !slices.Contains(only, p.Name) {
			continue
		}
		hooks, err := checkHooks(project, plan, p)
		if err != nil {
			return nil, err
		}
		parts := partsFor(project, p)
		steps, err := checkTrust(project.Root, p, parts)
		if err != nil {
			return nil, err
		}
		folder, err := checkFolder(project.Root, dir, p, parts)
		if err != nil {
			return nil, err
		}
		findings = slices.Concat(findings, []Finding{hooks}, namedCommands(project, p),
			checkLocalEntry(project.Root, p), checkUserHook(project, p), checkSandbox(project, p), steps, folder, hidden.of(p))
	}
	return findings, nil
}

func checkOutputs(plan *generators.Plan) Finding {
	finding := Finding{Check: "outputs", Status: Failed, Fix: regenerate}
	switch {
	case len(plan.Conflicts) > 0:
		finding.Detail = fmt.Sprintf("%s edited by hand or in the way, such as %s",
			text.Count(len(plan.Conflicts), "file"), plan.Conflicts[0].Path)
		finding.Fix = "`trellis-gen generate` lists the ways out"
	case len(plan.Changes) > 0:
		finding.Detail = fmt.Sprintf("%s out of date, such as %s", text.Count(len(plan.Changes), "file"), plan.Changes[0].Path)
	case plan.LockOutdated:
		finding.Detail = "the lock is out of date"
	default:
		return Finding{Check: "outputs", Status: OK, Detail: text.Count(len(plan.Outputs), "file") + " up to date"}
	}
	return finding
}

func checkHooks(project *generators.Project, plan *generators.Plan, p *platforms.Platform) (Finding, error) {
	if p.Hooks.ByUser && !project.Source.Config.Personal {
		return checkUsersHooks(project, p)
	}
	finding := Finding{Check: "hooks", Platform: p.Name, Status: Failed}
	if gap := p.HookGap(); gap != nil && slices.ContainsFunc(project.Output.Losses, func(l loss.Loss) bool {
		return l.Platform == p.Name && l.Class == loss.Widened && !l.Accepted && (l.Kind == "hook" || l.Kind == "permission")
	}) {
		finding.Detail, finding.Fix = "no hook can hold the project's rules, since "+gap.Problem, gap.Fix
		return finding, nil
	}
	wanted := project.Output.HookEntries[p.Name]
	if len(wanted) == 0 {
		finding.Status, finding.Detail = OK, "no hook is needed"
		accepted := func(l loss.Loss) bool { return l.Platform == p.Name && l.Accepted }
		if p.HookGap() != nil && slices.ContainsFunc(project.Output.Losses, accepted) {
			finding.Detail = "it has no hooks, which the config accepts"
		}
		return finding, nil
	}
	var absent, events []string
	for _, entry := range wanted {
		if events = append(events, string(entry.Event)); !hook.IsRegistered(project.Root, p, entry) {
			absent = append(absent, string(entry.Event))
		}
	}
	file := p.Hooks.Entries.File
	off, err := trust.HooksOff(p, project.Root)
	switch {
	case len(absent) > 0:
		finding.Detail, finding.Fix = fmt.Sprintf("hooks are missing from %s: %s", file, list(absent)), regenerate
	case slices.ContainsFunc(plan.Conflicts, func(c generators.Conflict) bool { return c.Path == file }):
		finding.Detail, finding.Fix = file+" was edited by hand", "run `trellis-gen generate --force "+file+"`"
	case off != "":
		finding.Detail, finding.Fix = "hooks are turned off by "+off, "remove that setting"
	default:
		finding.Status, finding.Detail = OK, "hooks registered: "+list(events)
	}
	return finding, err
}

// namedCommands spells out the commands of which the client's review shows only a name.
func namedCommands(project *generators.Project, p *platforms.Platform) (findings []Finding) {
	for _, entry := range project.Output.HookEntries[p.Name] {
		for i, name := range entry.Names {
			findings = append(findings, Finding{
				Check: "command", Platform: p.Name, Status: OK,
				Detail: fmt.Sprintf("%s hook %s runs: %s", entry.Event, name, strings.TrimSpace(entry.Commands[i])),
			})
		}
	}
	return findings
}

func list(events []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(events))), ", ")
}

// checkLocalEntry looks for the copy of our entry that the client loads in a sub-folder.
func checkLocalEntry(root string, p *platforms.Platform) []Finding {
	file := p.Hooks.Entries.Local
	if file == "" {
		return nil
	}
	needed, current, err := localhook.Check(root, p)
	finding := Finding{Check: "local", Platform: p.Name, Status: ToDo, Fix: regenerate}
	finding.Detail = "started in a sub-folder, it is not held to the project's rules: "
	switch {
	case !needed:
		return nil
	case !localhook.Applies(root, p):
		finding.Detail += "it looks for " + file + " at git's root, which is not the project's"
		finding.Fix = "start " + p.Title + " in " + root
	case errors.Is(err, localhook.ErrTracked):
		finding.Detail += "git tracks " + file + ", so our hook is not put there"
		finding.Fix = "run `git rm --cached " + file + "`, then `trellis-gen generate`"
	case err != nil:
		finding.Detail, finding.Fix = finding.Detail+err.Error(), "repair "+file+", then "+regenerate
	case !current:
		finding.Detail += "our hook in " + file + " is missing or out of date"
	default:
		finding.Status, finding.Detail, finding.Fix = OK, "rules hold in sub-folders, through "+file, ""
	}
	return []Finding{finding}
}

// checkFolder finds what a client would not load, because dir is below the root.
func checkFolder(root, dir string, p *platforms.Platform, parts map[string]bool) ([]Finding, error) {
	facts, err := p.Trust()
	rootOnly := facts.RootOnly
	// A folder of the source has our entries, which hold the denies, asks and guardrails.
	if p.Folders.OwnSettings && slices.ContainsFunc([]spec.Event{spec.PreToolUse, spec.SessionStart}, func(event spec.Event) bool {
		return hook.Registered(dir, p, event)
	}) {
		rootOnly = nil
		for _, part := range facts.RootOnly {
			rootOnly = append(rootOnly, cmp.Or(map[string]string{"permissions": "allows", "hooks": "own hooks"}[part], part))
		}
	}
	missed := needed(rootOnly, parts)
	if err != nil || len(missed) == 0 || fsx.HomeAt(root) != nil || shell.Real(dir) == shell.Real(root) {
		return nil, err
	}
	return []Finding{{
		Check: "folder", Platform: p.Name, Status: ToDo,
		Detail: "started in this sub-folder, it ignores the project's " + strings.Join(missed, ", "),
		Fix:    "start " + p.Title + " in " + root,
	}}, nil
}

func checkTrust(root string, p *platforms.Platform, parts map[string]bool) ([]Finding, error) {
	steps, err := trust.Missing(p, root)
	var findings []Finding
	for _, step := range steps {
		if step.For != nil && len(needed(step.For, parts)) == 0 {
			continue
		}
		finding := Finding{Check: "trust", Platform: p.Name, Status: ToDo, Detail: step.Problem, Fix: step.Do}
		if step.Unverified {
			finding.Status = Unknown
		}
		findings = append(findings, finding)
	}
	return findings, err
}
