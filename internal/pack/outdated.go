package pack

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
)

// A Comparison sets a pack's pin beside the commit that an update would take.
type Comparison struct {
	Name   string `json:"name"`
	Ref    string `json:"ref,omitempty"`
	Commit string `json:"commit"`
	Newest string `json:"newest,omitempty"`
	Behind bool   `json:"behind"`
	// Problem says why the newest commit is not known, if it is not.
	Problem string `json:"problem,omitempty"`
}

// Outdated compares each pin of the project at root with its ref. It writes nothing
// in the project, not even a lock. For unattended, see Store.
func Outdated(root string, unattended bool) ([]Comparison, error) {
	tree, err := fsx.OpenTree(root)
	if err != nil {
		return nil, err
	}
	pins, problems := packpin.Load(tree)
	if err := problems.Err(); err != nil {
		return nil, err
	}
	s, list := &Store{root: root, tree: tree, Unattended: unattended}, []Comparison{}
	for _, pin := range pins { // one at a time, since git may ask for a password
		compared := Comparison{Name: pin.Name, Ref: pin.Ref, Commit: pin.Commit}
		if compared.Newest, err = s.newest(pin); err != nil {
			compared.Problem = err.Error()
		} else {
			compared.Behind = compared.Newest != pin.Commit
		}
		list = append(list, compared)
	}
	return list, nil
}

func (s *Store) newest(pin packpin.Pack) (commit string, _ error) {
	if isCommit(pin.Ref) && strings.HasPrefix(pin.Commit, pin.Ref) {
		return pin.Commit, nil
	}
	if err := checkAddress(pin); err != nil {
		return "", err
	}
	if !isCommit(pin.Ref) {
		return s.tipOf(pin.URL, pin.Ref)
	}
	repo, err := s.clone(pin.URL, pin.Ref)
	if err != nil {
		return "", err
	}
	defer repo.close()
	return repo.commit, nil
}

// tipOf returns the commit that clone would take for a branch or a tag, and fetches nothing.
func (s *Store) tipOf(url, ref string) (commit string, _ error) {
	repo, err := s.newRepository()
	if err != nil {
		return "", err
	}
	defer repo.close()
	names := []string{"HEAD"}
	if ref != "" {
		names = []string{"refs/heads/" + ref, "refs/tags/" + ref + "^{}", "refs/tags/" + ref} // ^{} is what a tag is on
	}
	out, err := repo.run(append([]string{"ls-remote", "--", s.remote(url)}, names...)...)
	if err != nil {
		return "", err
	}
	for _, name := range names {
		for line := range strings.Lines(string(out)) {
			if commit, found := strings.CutSuffix(line, "\t"+name+"\n"); found {
				return commit, nil
			}
		}
	}
	return "", fmt.Errorf("%s has no branch or tag %s", url, cmp.Or(ref, "to take by default"))
}
