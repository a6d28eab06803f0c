// Package pack copies ("vendors") folders of prompts, guardrails and policy from git repositories into
// a project, and pins each by commit and hash. No other package uses the network.
package pack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A Status is a pack as the project has it.
type Status struct {
	packpin.Pack
	// Problem says how the files differ from the pin, if they do.
	Problem    string            `json:"problem,omitempty"`
	Items      map[spec.Kind]int `json:"items"`
	Guardrails bool              `json:"guardrails"` // whether it has any
	// Limits are its denies and asks, which hold without being accepted.
	Limits []Limit `json:"limits,omitempty"`
	// Commands are those of its guardrails and prompts.
	Commands []string `json:"commands,omitempty"`
	// On and Off are all that it runs or allows, by whether that is accepted.
	On  []packpin.Grant `json:"on,omitempty"`
	Off []packpin.Grant `json:"off,omitempty"`
}

// A Limit is a deny or an ask of a pack.
type Limit struct {
	Effect spec.Effect `json:"effect"`
	Rule   string      `json:"rule"`
	At     string      `json:"at"` // FILE:LINE
}

// A Report is the outcome of adding or updating a pack.
type Report struct {
	Status
	Previous string              `json:"previous,omitempty"` // the commit before an update
	Changed  bool                `json:"changed"`            // whether the vendored files changed
	Lifted   []Limit             `json:"lifted,omitempty"`   // the limits that an update took away
	Omitted  []Omission          `json:"omitted,omitempty"`
	Backup   string              `json:"backup,omitempty"` // where edited files went
	Findings schemas.Diagnostics `json:"findings,omitempty"`
}

// Add vendors a new pack. Of pin, URL is needed; Name, Ref and Path may be empty.
// A relative path as the URL starts at the working folder.
func (s *Store) Add(pin packpin.Pack) (Report, error) {
	pin.Path = strings.Trim(path.Clean("/"+filepath.ToSlash(pin.Path)), "/")
	if isLocal(pin.URL) && !filepath.IsAbs(pin.URL) && !strings.HasPrefix(pin.URL, "-") {
		absolute, _ := filepath.Abs(pin.URL)
		relative, err := filepath.Rel(s.base(), absolute)
		if err != nil {
			return Report{}, err
		}
		pin.URL = filepath.ToSlash(relative)
	}
	pin.Name = cmp.Or(pin.Name, defaultName(pin))
	if err := packpin.CheckName(pin.Name); err != nil {
		return Report{}, fmt.Errorf("%w; choose another with --name", err)
	}
	if _, taken := s.pin(pin.Name); taken {
		return Report{}, fmt.Errorf("the project already has a pack called %q; update it, or choose another name with --name",
			pin.Name)
	}
	return s.install(pin, pin.Ref)
}

// defaultName is the name of the pack's folder. If that is hidden, or only a kind such as
// "skills", it is the repository's name.
func defaultName(pin packpin.Pack) string {
	name := path.Base(pin.Path)
	if name[0] == '.' || isSourceFolder(name) {
		address := strings.TrimRight(strings.TrimSuffix(strings.TrimRight(filepath.ToSlash(pin.URL), "/"), ".git"), "/")
		name = address[strings.LastIndexAny(address, "/:")+1:]
	}
	return strings.Trim(strings.NewReplacer(".", "-", " ", "-").Replace(strings.ToLower(name)), "-")
}

// Update moves a pack to the newest commit of its ref, or of a new one.
func (s *Store) Update(name, ref string) (Report, error) {
	pin, _ := s.pin(name)
	pin.Ref = cmp.Or(ref, pin.Ref)
	return s.install(pin, pin.Ref)
}

// Restore fetches a pack's pinned commit again.
func (s *Store) Restore(name string) (Report, error) {
	pin, _ := s.pin(name)
	return s.install(pin, pin.Commit)
}

// Accept switches on all that a pack runs or allows.
func (s *Store) Accept(name string) (Status, error) {
	pin, _ := s.pin(name)
	if err := pin.Verify(); err != nil {
		return Status{}, err
	}
	content, findings := s.inspect(pin)
	if findings.HasErrors() {
		return Status{}, findings
	}
	pin.Accept(content.Grants)
	return describe(pin, content), s.setPin(name, &pin)
}

// Remove deletes a pack. If its files were edited, it returns their backup.
func (s *Store) Remove(name string) (backup string, err error) {
	if backup, err = s.removeFolder(name); err != nil {
		return "", err
	}
	if dir, err := s.tree.Locate(trellisdir.Packs); err == nil {
		_ = os.Remove(dir) // it stays while it holds other packs
	}
	return backup, s.setPin(name, nil)
}

// List describes every pack, without the network.
func (s *Store) List() []Status {
	list := []Status{}
	for _, pin := range s.pins {
		list = append(list, s.status(pin))
	}
	return list
}

// inspect renders a pack for every platform, since the project may enable any later.
func (s *Store) inspect(pin packpin.Pack) (spec.PackContent, schemas.Diagnostics) {
	return spec.InspectPack(pin.Source, s.config, platforms.Open(s.tree).Names())
}

func (s *Store) status(pin packpin.Pack) Status {
	content, _ := s.inspect(pin) // validate reports its faults
	status := describe(pin, content)
	if err := pin.Verify(); err != nil {
		status.Problem = err.Error()
	}
	return status
}

func describe(pin packpin.Pack, content spec.PackContent) Status {
	status := Status{Pack: pin, Items: map[spec.Kind]int{}}
	for _, rule := range content.Limits {
		status.Limits = append(status.Limits, Limit{rule.Effect, rule.String(), fmt.Sprintf("%s:%d", rule.At.File, rule.At.Line)})
	}
	for _, grant := range content.Grants {
		if grant.Kind.IsCommand() {
			status.Commands = append(status.Commands, grant.Text)
		}
		if pin.Accepts(grant) {
			status.On = append(status.On, grant)
		} else {
			status.Off = append(status.Off, grant)
		}
	}
	for _, item := range content.Items {
		status.Items[item.Kind]++
	}
	entries, _ := fs.ReadDir(pin.FS, "guard") // most packs have none
	status.Guardrails = slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return guardrules.Layer(entry.Name()) != "" })
	return status
}

// install changes the project only once the pack has been fetched and found valid.
func (s *Store) install(pin packpin.Pack, revision string) (Report, error) {
	old := pin
	staged, err := s.stagingFolder()
	if err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(staged)
	chosen, err := s.fetch(&pin, revision, staged)
	if err != nil {
		return Report{}, err
	}
	pin.Source = trellisdir.Source{FS: os.DirFS(staged), Dir: trellisdir.Packs + "/" + pin.Name}
	content, findings := s.inspect(pin)
	if findings.HasErrors() {
		for i := range findings {
			findings[i].Sensitive = true // quote no line: the files on disk are still the old ones
		}
		return Report{}, findings
	}
	if pin.Hash, err = packpin.Hash(pin.FS); err != nil {
		return Report{}, err
	}
	intact := old.Hash != "" && old.Verify() == nil
	if pin.Hash != old.Hash {
		pin.Renew(content.Grants, intact && stillAccepted(old, content.Grants))
	}
	report := Report{
		Status: describe(pin, content), Previous: old.Commit, Changed: !intact || pin.Hash != old.Hash,
		Omitted: chosen.omitted, Findings: append(findings, review(pin.Source, chosen.files)...),
	}
	if intact && report.Changed {
		report.Lifted = slices.DeleteFunc(s.status(old).Limits, func(before Limit) bool {
			isSame := func(now Limit) bool { return now.Effect == before.Effect && now.Rule == before.Rule }
			return slices.ContainsFunc(report.Limits, isSame)
		})
	}
	for _, key := range content.Withheld {
		report.Omitted = append(report.Omitted, Omission{key, "only the project may set this"})
	}
	if file := s.ignored(pin.Dir, chosen.files); file != "" {
		const message = "git ignores this file, so other checkouts would find the pack changed"
		report.Findings.Add(schemas.Warnf(schemas.FileStart(file), message).
			WithHint("commit the pack with `git add --force %s`", pin.Dir))
	}
	if report.Changed {
		if report.Backup, err = s.replace(pin.Name, staged); err != nil {
			return Report{}, err
		}
	}
	return report, s.setPin(pin.Name, &pin)
}

func (s *Store) replace(name, staged string) (backup string, err error) {
	dir, err := s.tree.Locate(trellisdir.Packs + "/" + name)
	if err == nil {
		backup, err = s.removeFolder(name)
	}
	if err == nil {
		err = fsx.Move(staged, dir)
	}
	return backup, err
}

// stillAccepted reports whether the user's acceptance holds for a pack's commands after an update:
// all of it was accepted before, and none seems to run a file of the pack, which may have changed.
func stillAccepted(old packpin.Pack, grants []packpin.Grant) bool {
	earlier := guardrules.PackCommands(old.Source)
	return !slices.ContainsFunc(grants, func(grant packpin.Grant) bool {
		if !grant.Kind.IsCommand() {
			return false // its text covers the pack's scripts
		}
		sameText := func(other packpin.Grant) bool { return other.Text == grant.Text }
		isNew := !old.Accepts(grant) || grant.Kind == packpin.GuardCommand && !slices.ContainsFunc(earlier, sameText)
		return isNew || slices.ContainsFunc([]string{"packs", "skill", old.Name}, func(word string) bool {
			return strings.Contains(strings.ToLower(grant.Text), word)
		})
	})
}

// fetch sets the pin's commit, and writes the files to vendor into dir.
func (s *Store) fetch(pin *packpin.Pack, revision, dir string) (selection, error) {
	if err := checkAddress(*pin); err != nil {
		return selection{}, err
	}
	repo, err := s.clone(pin.URL, revision)
	if err != nil {
		return selection{}, err
	}
	defer repo.close()
	pin.Commit = repo.commit
	all, err := repo.list()
	if err != nil {
		return selection{}, err
	}
	blobs := within(all, pin.Path)
	if kind := path.Base(pin.Path); isSourceFolder(kind) {
		for i := range blobs {
			blobs[i].path = kind + "/" + blobs[i].path
		}
	}
	chosen, err := choose(blobs, pin.Name)
	if err != nil {
		return chosen, err
	}
	if !slices.ContainsFunc(chosen.files, func(b blob) bool { return !isLicence(b.path) }) {
		return chosen, emptyPackError(*pin, candidates(all))
	}
	// A folder with no licence of its own gets the repository's.
	if !slices.ContainsFunc(chosen.files, func(b blob) bool { return isLicence(b.path) }) {
		licences := slices.DeleteFunc(all, func(b blob) bool { return !isLicence(b.path) || !b.isFile() })
		chosen.files = append(chosen.files, licences...)
	}
	return chosen, repo.copyTo(dir, chosen.files)
}

func emptyPackError(pin packpin.Pack, folders []string) error {
	const shown = 12
	message := fmt.Sprintf("%s has no agents, skills, commands, rules, guardrails or policy in %s",
		pin.URL, cmp.Or(pin.Path, "its top folder"))
	if len(folders) > shown {
		folders = append(folders[:shown], "…")
	}
	if len(folders) > 0 {
		message += "; --path can choose one of: " + strings.Join(folders, ", ")
	}
	return errors.New(message)
}
