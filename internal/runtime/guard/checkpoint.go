package guard

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/internal/runtime/guard/diff"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// A checkpointRecord is the last run of a checkpoint.
type checkpointRecord struct {
	Name     string    `json:"name"`
	Passed   bool      `json:"passed"`
	Contents string    `json:"contents"` // the digest of the files that it judged
	Time     time.Time `json:"time"`
}

// recordFile is named after a hash of the checkpoint, so that a pass stops counting
// when the checkpoint is edited.
func recordFile(c guardrules.Checkpoint) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %t %q", c.Subject, c.Run, c.Silent, c.EmptyFiles))
	return fmt.Sprintf("%s/checkpoints/%x.json", stateDir, sum[:12])
}

// A CheckpointState says whether a checkpoint's last run still counts.
type CheckpointState string

// The states of a checkpoint.
const (
	NotRun CheckpointState = "not run"
	Failed CheckpointState = "failed"
	Stale  CheckpointState = "stale"
	Passed CheckpointState = "passed"
)

func (p *Project) snapshot() (diff.Snapshot, error) { return diff.TakeSnapshot(p.Root, isTaskData) }

// digest identifies the files' contents as they are now.
func (p *Project) digest() (string, error) {
	snapshot, err := p.snapshot()
	return snapshot.Digest(), err
}

// state compares a checkpoint's record with the files' digest, which it asks for
// only if there is a record.
func (p *Project) state(c guardrules.Checkpoint, digest func() (string, error)) (CheckpointState, error) {
	var record checkpointRecord
	if p.readRecord(p.abs(recordFile(c)), &record) != nil || record.Contents == "" {
		return NotRun, nil
	}
	now, err := digest()
	switch {
	case now != record.Contents:
		return Stale, err
	case !record.Passed:
		return Failed, err
	}
	return Passed, err
}

// RunCheckpoint runs a checkpoint, with its output going to out, and records the
// result against the files' contents. It returns why the checkpoint failed.
func (p *Project) RunCheckpoint(ctx context.Context, c guardrules.Checkpoint, out io.Writer) error {
	before, err := p.snapshot()
	if err != nil {
		return err
	}
	var failure error
	// A formatter, or another agent, may edit files during a run. A pass counts only
	// if the files stayed as they were, so such a run is repeated once.
	for range 2 {
		failure = tryCheckpoint(ctx, p.Root, c, out)
		after, err := p.snapshot()
		if err != nil {
			return err
		}
		edited := editedFile(before, after, c)
		if before = after; failure != nil || edited == "" {
			break
		}
		failure = fmt.Errorf("%s changes each time that it runs; if the command writes it, add it to .gitignore", edited)
	}
	decision := Decision{Gate: "checkpoint", Verdict: Allow, Subject: c.Run, Rules: []string{c.ID()}}
	if failure != nil {
		decision.Verdict = Deny
	}
	p.log(decision)
	record := checkpointRecord{Name: c.Subject, Passed: failure == nil, Contents: before.Digest(), Time: time.Now().UTC()}
	return errors.Join(failure, p.writeState(recordFile(c), record))
}

// editedFile returns a file that was there before a run and differs after it.
func editedFile(before, after diff.Snapshot, c guardrules.Checkpoint) string {
	edited := ""
	for name, content := range before {
		if after[name] != content && !slices.Contains(c.EmptyFiles, name) && (edited == "" || name < edited) {
			edited = name
		}
	}
	return edited
}

// tryCheckpoint runs a checkpoint in dir and returns why it failed.
func tryCheckpoint(ctx context.Context, dir string, c guardrules.Checkpoint, out io.Writer) error {
	printed, err := run(ctx, dir, c.Run, c.Timeout, out)
	if err != nil {
		return err
	}
	if c.Silent && printed {
		return fmt.Errorf("`%s` printed something, and errorsNeedToBeEmpty is set", c.Run)
	}
	files := os.DirFS(dir)
	for _, pattern := range c.EmptyFiles {
		names, _ := doublestar.Glob(files, pattern) // a name that is no glob stands for itself
		for _, name := range append(names, pattern) {
			if info, err := fs.Stat(files, name); err == nil && !info.IsDir() && info.Size() > 0 {
				return fmt.Errorf("%s is not empty", name)
			}
		}
	}
	return nil
}

// gates reports whether a checkpoint must pass before a command.
func gates(c guardrules.Checkpoint, spellings match.Spellings) bool {
	return slices.ContainsFunc(c.Before, func(pattern string) bool { return matchesCommand(pattern, spellings) })
}

// needsPass reports whether a change to these files calls for a checkpoint.
func needsPass(c guardrules.Checkpoint, changed []string) bool {
	return slices.ContainsFunc(changed, func(name string) bool { return !isTaskData(name) && !c.Exclude.Match(name) })
}

// excused reports whether all that a commit could hold is excluded from a checkpoint.
func (j *judge) excused(c guardrules.Checkpoint) bool {
	if len(c.Exclude) == 0 || j.example || j.edited {
		return false
	}
	pending, err := diff.Status(j.Root)
	var names []string
	for _, file := range pending {
		names = append(names, file.Path)
	}
	return err == nil && len(names) > 0 && !needsPass(c, names)
}

// checkpoints refuses a command unless each checkpoint before it has passed on
// the files as they are now.
func (j *judge) checkpoints(command shell.Command, spellings match.Spellings) error {
	call, isGit := command.Git()
	for _, c := range j.Rules.Checkpoints {
		if !gates(c, spellings) || isGit && !j.inRepository(call.Dir) {
			continue
		}
		state, err := j.checkpointState(c)
		if err != nil {
			return err
		}
		run := j.command() + " guard checkpoint " + text.ShellWords(c.Subject)
		advice := "Run `" + run + "` as a command of its own, fix what it reports, and then try again."
		problem := map[CheckpointState]string{
			NotRun: "has not been run", Failed: "failed", Stale: "has not been run since the files last changed",
		}[state]
		if problem == "" && j.edited {
			problem = "has not seen the changes that this command line makes first"
		}
		if problem == "" && call.Subcommand == "commit" && !stagesFiles(j.line) {
			if partly, _ := diff.PartlyStaged(j.Root); len(partly) > 0 {
				problem = "passed on " + partly[0] + " as it is on disk, and another version is staged"
				advice = "Stage the file again."
			}
		}
		if problem != "" && (call.Subcommand != "commit" || !j.excused(c)) {
			before := strings.Join(c.Before, "` or `")
			problem = fmt.Sprintf("checkpoint %s must pass before `%s`, and it %s", c.Subject, before, problem)
			j.add(violation(c.Rule, "", problem, advice))
		}
	}
	return nil
}

func (j *judge) checkpointState(c guardrules.Checkpoint) (CheckpointState, error) {
	if j.example {
		return NotRun, nil
	}
	return j.state(c, j.contents)
}

// stagesFiles reports whether a line updates the index before it commits.
func stagesFiles(line []shell.Command) bool {
	return slices.ContainsFunc(line, func(command shell.Command) bool {
		call, _ := command.Git()
		args := shell.Scan(call.Args, commitWithValue)
		return call.Subcommand == "add" || call.Subcommand == "commit" && (args.Has("-a --all") || len(args.Operands) > 0)
	})
}

// ChooseCheckpoints returns the checkpoints with one of the names, or all of them if none is given.
func (p *Project) ChooseCheckpoints(names ...string) ([]guardrules.Checkpoint, error) {
	var chosen []guardrules.Checkpoint
	var known []string
	for _, checkpoint := range p.Rules.Checkpoints {
		known = append(known, checkpoint.Subject)
		if len(names) == 0 || slices.ContainsFunc(names, checkpoint.Named) {
			chosen = append(chosen, checkpoint)
		}
	}
	switch {
	case known == nil:
		return nil, exit.Errorf(exit.Usage, "the rules have no checkpoints")
	case chosen == nil:
		return nil, exit.UnknownName("checkpoint", names[0], known)
	}
	return chosen, nil
}
