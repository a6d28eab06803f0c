package guard

import (
	"errors"
	"io/fs"
	"os"

	"github.com/trellis-gen/trellis-gen/internal/runtime/hook"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
)

// maxStopBlocks is how often in one turn the Stop hook sends an agent back to its
// open steps.
const maxStopBlocks = 2

// A turn is what Stop needs to know of a conversation whose task has steps.
type turn struct {
	// Contents is the digest of the files before the turn first did more than read.
	Contents string `json:"contents,omitempty"`
	Blocks   int    `json:"blocks,omitempty"`
}

func turnFile(key session.Key) string { return stateDir + "/turns/" + string(key) + ".json" }

// readTurn treats a damaged record as missing, since it is rewritten every turn.
func (p *Project) readTurn(key session.Key) (current turn) {
	_ = p.readRecord(p.abs(turnFile(key)), &current)
	return current
}

// noteTurn records the files' digest before a turn first changes them. It may fail
// without harm: Stop then lets the turn end, and the steps stay open.
func (j *judge) noteTurn() {
	current := j.readTurn(j.key)
	if current.Contents != "" {
		return
	}
	if contents, err := j.contents(); err == nil {
		current.Contents = contents
		_ = j.writeState(turnFile(j.key), current)
	}
}

// startTurn forgets a turn that was interrupted. It keeps the count of blocks,
// since some clients deliver a block as a new prompt.
func startTurn(e *hook.Event) (hook.Reply, error) {
	p := newProject(RootAt(e.Root, e.Dir))
	p.expireBaseline(keyOf(e))
	if last := p.readTurn(keyOf(e)); last.Contents != "" {
		return hook.Reply{}, p.writeState(turnFile(keyOf(e)), turn{Blocks: last.Blocks})
	}
	return hook.Reply{}, nil
}

func beforeStop(e *hook.Event) (hook.Reply, error) {
	p, key := newProject(RootAt(e.Root, e.Dir)), keyOf(e)
	current := p.readTurn(key)
	if e.InSubagent || current == (turn{}) {
		return hook.Reply{}, nil
	}
	standing, err := stepsLeftOpen(e, current)
	if len(standing) > 0 && current.Blocks < maxStopBlocks {
		current.Blocks++
		reason := "This turn changed files, and " + standing[0].String() + " If a step cannot be done, tell the user why."
		return hook.Reply{Deny: reason}, p.writeState(turnFile(key), current)
	}
	if removal := os.Remove(p.abs(turnFile(key))); !errors.Is(removal, fs.ErrNotExist) {
		err = errors.Join(err, removal)
	}
	return hook.Reply{}, err
}

// stepsLeftOpen returns a violation if the turn changed files and its task still has
// steps to do.
func stepsLeftOpen(e *hook.Event, current turn) ([]Violation, error) {
	j := reviewFor(e).in(e.Dir)
	if j.fault != nil || current.Contents == "" {
		return nil, j.fault
	}
	left, err := j.workLeft(j.progress)
	if err != nil || len(left) == 0 {
		return nil, err
	}
	if now, err := j.digest(); err != nil || now == current.Contents {
		return nil, err
	}
	standing, waived := applyWaivers(left, j.waivers)
	decision := j.decision(e, "stop", "end of a turn with open steps")
	if decision.Verdict, decision.Rules = verdictOn(standing, waived); current.Blocks >= maxStopBlocks {
		decision.Verdict = Allow
	}
	j.log(decision)
	return standing, nil
}
