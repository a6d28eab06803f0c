// Package trust reads clients' own records to tell which approvals a project
// still lacks. It never gives one.
package trust

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
)

// A Step is something that the user has yet to do in a client.
type Step struct {
	Problem, Do string
	// Each is "hook", "agent" or "server" for an approval of those, and empty for the folder's.
	Each string
	// For lists the parts of a source that need the step. Nil is all.
	For []string
	// Unverified says that the client keeps no record that we can read, so the
	// step may have been taken.
	Unverified bool
}

// Missing lists the steps that the project at root still needs in a client.
func Missing(p *platforms.Platform, root string) ([]Step, error) {
	r, err := newRecords(p, root)
	if err != nil {
		return nil, err
	}
	var steps []Step
	for _, step := range r.trust.Steps {
		if step.Each != "hook" && fsx.HomeAt(root) != nil {
			continue // a client trusts its user's own folder and agents
		}
		if !r.wants(step) {
			continue
		}
		var lacking []string
		for _, s := range r.subjects(step.Each) {
			if !r.taken(step, s) {
				lacking = append(lacking, s.label)
			}
		}
		if len(lacking) == 0 {
			continue
		}
		problem := step.Without
		if step.Each != "" {
			problem += ": " + text.Shorten(strings.Join(slices.Compact(lacking), ", "), 120)
		}
		steps = append(steps, Step{Problem: problem, Do: step.Do, Each: step.Each, For: step.For, Unverified: len(step.Proofs) == 0})
	}
	return steps, nil
}

// wants reports whether the client, as it is set up, asks for a step.
func (r *records) wants(step platforms.TrustStep) bool {
	return step.When == nil || r.firstHeld(step.When) != ""
}

// taken reports whether the client's records show that the user has taken a step for a subject.
func (r *records) taken(step platforms.TrustStep, s subject) bool {
	holds := func(proof platforms.Proof) bool { return r.holds(proof, s) }
	return slices.ContainsFunc(step.Proofs, holds) && !slices.ContainsFunc(step.Refusals, holds)
}

// FollowsImports reports whether the user has let the client follow, in the project at root, an import
// that leads out of the folder where it starts.
func FollowsImports(p *platforms.Platform, root string) bool {
	r, err := newRecords(p, root)
	return err == nil && r.firstHeld(r.trust.OuterImports) != ""
}

// HooksOff names the setting that turns a client's hooks off, or returns "".
func HooksOff(p *platforms.Platform, root string) (string, error) {
	r, err := newRecords(p, root)
	if err != nil {
		return "", err
	}
	return r.firstHeld(r.trust.Switches), nil
}

// firstHeld names the first of some settings that is in force, or returns "".
func (r *records) firstHeld(proofs []platforms.Proof) string {
	for _, proof := range proofs {
		if r.holds(proof, subject{}) {
			return strings.Join(proof.At, ".") + " in " + r.path(proof.File)
		}
	}
	return ""
}

// records are one client's settings, as they concern one project.
type records struct {
	platform *platforms.Platform
	trust    platforms.Trust
	root     string // with links followed, as clients record it
	// mainRoot is the same folder in the main checkout, and repository the top of that.
	mainRoot, repository string
	files                map[string]any
	spelling             func(path string) string
}

func newRecords(p *platforms.Platform, root string) (*records, error) {
	trust, err := p.Trust()
	if err != nil {
		return nil, err
	}
	if fsx.HomeAt(root) != nil {
		return recordsAt(p, trust, root), nil
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	r := recordsAt(p, trust, root)
	if checkout := git.Locate(root); filepath.Base(checkout.CommonDir) == ".git" {
		r.repository, r.mainRoot = checkout.Main(), git.InMain(root)
	}
	return r, nil
}

func recordsAt(p *platforms.Platform, trust platforms.Trust, root string) *records {
	return &records{
		platform: p, trust: trust, root: root, mainRoot: root, repository: root,
		files: map[string]any{}, spelling: pathSpelling(root),
	}
}

func (r *records) path(file string) string {
	if inProject, ok := strings.CutPrefix(file, "./"); ok {
		return filepath.Join(r.root, inProject)
	}
	home, _ := os.UserHomeDir() // without one there are no records
	return filepath.Join(cmp.Or(os.Getenv(r.trust.Variable), filepath.Join(home, r.trust.Folder)), file)
}

// read returns a settings file's content. A client takes nothing from a file
// that it cannot read, so neither do we.
func (r *records) read(path string) any {
	if content, known := r.files[path]; known {
		return content
	}
	const limit = 256 << 20 // Claude Code keeps its history there too
	data, _ := fsx.ReadFile(os.DirFS(filepath.Dir(path)), filepath.Base(path), limit)
	source, _ := text.Decode(data)
	var content map[string]any
	if filepath.Ext(path) == ".toml" {
		_, _ = toml.Decode(source, &content)
	} else if standard, err := hujson.Standardize([]byte(source + "\n")); err == nil {
		_ = json.Unmarshal(standard, &content)
	}
	r.files[path] = content
	return content
}

// holds reports whether the client's settings have the proof's value, for any
// folder that {root} or {above} can stand for. The nearest is tried first.
func (r *records) holds(proof platforms.Proof, s subject) bool {
	if proof.Variable != "" {
		return slices.Contains(proof.Is, os.Getenv(proof.Variable))
	}
	if !strings.Contains(proof.File, "*") {
		return r.holdsIn(r.read(r.path(proof.File)), proof, s)
	}
	folder := r.path(path.Dir(proof.File))
	files, _ := fs.Glob(os.DirFS(folder), path.Base(proof.File)) // a bad pattern matches none
	return slices.ContainsFunc(files, func(file string) bool { return r.holdsIn(r.read(filepath.Join(folder, file)), proof, s) })
}

func (r *records) holdsIn(content any, proof platforms.Proof, s subject) bool {
	for dir := r.root; ; dir = filepath.Dir(dir) {
		for _, root := range []string{r.root, r.repository} {
			fill := strings.NewReplacer("{root}", root, "{above}", dir, "{name}", s.name, "{digest}", s.digest)
			value := r.lookup(content, filled(proof.At, fill))
			if r.isOneOf(value, filled(proof.Is, fill)) || proof.IsNot != nil && value != nil && !r.isOneOf(value, proof.IsNot) {
				return true
			}
			if value != nil && slices.Contains(proof.At, "{above}") {
				return false // the nearest decision is a refusal
			}
		}
		if dir == filepath.Dir(dir) {
			return false
		}
	}
}

func filled(patterns []string, fill *strings.Replacer) []string {
	words := make([]string, len(patterns))
	for i, pattern := range patterns {
		words[i] = fill.Replace(pattern)
	}
	return words
}

func (r *records) isOneOf(value any, wanted []string) bool {
	if list, isList := value.([]any); isList {
		return slices.ContainsFunc(list, func(element any) bool { return r.isOneOf(element, wanted) })
	}
	return value != nil && slices.ContainsFunc(wanted, func(one string) bool { return r.same(fmt.Sprint(value), one) })
}
