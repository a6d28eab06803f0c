package guard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// checkOutputs refuses a step that lacks an output, or that lists a path which the work has not changed.
func (p *Project) checkOutputs(progress *Progress, step guardrules.Step, outputs map[string]string) error {
	changed := sync.OnceValues(func() ([]string, error) { return p.changedBy(progress) })
	// A step for planning can change no file, so the paths that it lists need only be there.
	plans := progress.onlyPlans(step) || !diff.IsRepository(p.Root)
	for _, key := range step.Outputs {
		if strings.Trim(outputs[key], " \t\n,.") == "" {
			return fmt.Errorf("it needs --output %s=VALUE (%s:%d)", key, step.At.File, step.At.Line)
		}
		if !listsPaths(key) {
			continue
		}
		for _, written := range text.SplitList(strings.ReplaceAll(outputs[key], "\n", ",")) {
			file := shell.Real(shell.Join(p.Root, filepath.FromSlash(written)))
			name, inside := below(file, p.Root)
			if inside && plans && fsx.Exists(file) || progress.ownsFile(name, file) {
				continue
			}
			names, err := changed()
			switch {
			case err != nil:
				return err
			case inside && slices.ContainsFunc(names, func(other string) bool { return match.PathWithin(other, name) }):
			case inside && fsx.Exists(file):
				return fmt.Errorf("%s lists %q, which the work on this task has not changed", key, written)
			default:
				const advice = "give paths from its root, separated by commas"
				return fmt.Errorf("%s lists %q, which is not in the project; %s", key, written, advice)
			}
		}
	}
	return nil
}

func listsPaths(key string) bool {
	words := strings.FieldsFunc(strings.ToLower(key), func(r rune) bool { return r == '_' || r == '-' })
	return len(words) > 0 && shell.Among(words[len(words)-1], "path paths file files")
}

// ownsFile reports whether a file is in the task's folder, which may lie in another worktree.
func (pr *Progress) ownsFile(name, file string) bool {
	if match.PathWithin(name, pr.Task.Dir) {
		file = filepath.Join(pr.Task.Root, name)
	}
	_, inside := below(shell.Real(file), shell.Real(pr.Task.Abs("")))
	return inside && fsx.Exists(file)
}

// changedBy lists the files that differ from how the task found them, committed or not.
func (p *Project) changedBy(progress *Progress) (names []string, err error) {
	if !diff.IsRepository(p.Root) {
		return nil, nil
	}
	pending, err := diff.Status(p.Root)
	for _, file := range pending {
		names = append(names, file.Path)
	}
	// Git has no answer for a commit that was rewritten and pruned, or before the first commit.
	for _, selection := range progress.commits() {
		if committed, failure := diff.CommittedSince(p.Root, selection...); failure == nil {
			return append(names, committed...), err
		}
	}
	return names, err
}

// commits lists ways to select, for git's log, the commits of the work on the task. The most exact is first.
func (pr *Progress) commits() (selections [][]string) {
	starts := []string{pr.Task.StartCommit()}
	if len(pr.Records) > 0 && pr.onlyPlans(pr.Workflow.Steps[0]) {
		starts = append(starts, pr.Records[0].Commit)
	}
	for _, start := range starts {
		if start != "" {
			selections = append(selections, []string{"--end-of-options", start + "..HEAD"})
		}
	}
	return append(selections, []string{"--since=" + pr.Task.CreatedAt + " 00:00"})
}
