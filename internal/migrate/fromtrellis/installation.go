package fromtrellis

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/format/meaning"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

const (
	hashesFile  = trellisdir.Name + "/.template-hashes.json"
	versionFile = trellisdir.Name + "/.version"
	scriptsDir  = trellisdir.Name + "/scripts"
)

// An installation is the files that Trellis wrote. Its own list is not to be
// trusted alone: some lists hold files of the team's, and some lack Trellis's.
type installation struct {
	layout layout
	listed []string // sorted, whether or not they still exist
	// edited has each listed file that exists, and says whether it has changed.
	edited map[string]bool
	// unreachable has the listed files that cannot be read, and why.
	unreachable map[string]error
	// ours has the files that have one of Trellis's names, and that generate wrote.
	ours map[string]bool
	// hasList is false if Trellis's list of hashes is nowhere to be found.
	hasList bool
	// catchingUp is true once the project has moved over. What is left of Trellis is
	// then in this checkout's git-ignored folders.
	catchingUp bool
}

var errNotInstalled = fmt.Errorf(
	"there is no %s: Trellis did not install this project, or it has been imported already", versionFile)

func readInstallation(tree *fsx.Tree) (installation, error) {
	in := installation{edited: map[string]bool{}, unreachable: map[string]error{}, ours: map[string]bool{}}
	hasVersion, hasHashes := fsx.ExistsIn(tree, versionFile), fsx.ExistsIn(tree, hashesFile)
	in.catchingUp = !hasVersion && hasGenerated(tree)
	if !hasVersion && !hasHashes && !in.catchingUp {
		return in, errNotInstalled
	}
	if _, err := toml.Decode(layoutText, &in.layout); err != nil {
		return in, err
	}
	generated := generatedHashes(tree)
	isOurs := func(name string) bool {
		content, _ := fsx.ReadFile(tree, name, trellisdir.MaxAssetBytes) // the loop below reports an error
		isListed := func(hash string) bool { return slices.Contains(generated[name], hash) }
		in.ours[name] = generated[name] != nil &&
			(slices.ContainsFunc(meaning.Hashes(name, lock.Whole, content), isListed) || bytes.Contains(content, []byte(prompt.Notice)))
		return in.ours[name]
	}
	found := slices.DeleteFunc(in.layout.findByName(tree), isOurs)
	if in.catchingUp && len(found) == 0 && !hasHashes {
		return in, errNotInstalled
	}
	hashes, err := readHashes(tree)
	if err != nil {
		return in, err
	}
	in.hasList = hashes != nil
	known := uneditedHashes(hashes, found)
	maps.DeleteFunc(known, func(name string, _ []string) bool { return isOurs(name) })
	for _, name := range slices.Sorted(maps.Keys(known)) {
		content, err := fsx.ReadFile(tree, name, trellisdir.MaxAssetBytes)
		isListedHook := hashes[name] != "" && in.layout.isHookProgram(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			in.unreachable[name] = err
			continue
		case !isListedHook && in.layout.belongsToTeam(name, content):
			continue
		default:
			in.edited[name] = !matches(content, known[name])
		}
		in.listed = append(in.listed, name)
	}
	return in, nil
}

// uneditedHashes returns the hashes that each file may have if it is unedited. Every
// client gets the same text, so an unlisted file takes those of the listed files
// with the same base name.
func uneditedHashes(listed map[string]string, found []string) map[string][]string {
	hashes, byBase := map[string][]string{}, map[string][]string{}
	for name, hash := range listed {
		hashes[name] = []string{hash}
		byBase[path.Base(name)] = append(byBase[path.Base(name)], hash)
	}
	for _, name := range found {
		if hashes[name] == nil {
			hashes[name] = byBase[path.Base(name)]
		}
	}
	return hashes
}

// hasGenerated reports whether trellis-gen has generated in this project.
func hasGenerated(tree *fsx.Tree) bool { return fsx.ExistsIn(tree, trellisdir.Policy) }

// generatedHashes returns the lock's hashes of the files that are wholly ours.
func generatedHashes(tree *fsx.Tree) map[string][]string {
	data, _ := fs.ReadFile(tree, lock.File) // there is none before the first generate
	hashes := map[string][]string{}
	for _, record := range lock.Parse(data).Records {
		if record.Kind == lock.Whole {
			hashes[record.Path] = append(hashes[record.Path], record.Hash)
		}
	}
	return hashes
}

// readHashes returns Trellis's list of its files, or nil if there is none. After a
// teammate's import has removed the list, git still has it.
func readHashes(tree *fsx.Tree) (map[string]string, error) {
	data, err := fsx.ReadFile(tree, hashesFile, trellisdir.MaxTextBytes)
	if errors.Is(err, fs.ErrNotExist) {
		if data = lastCommitted(tree.Abs("."), hashesFile); data == nil {
			return nil, nil //nolint:nilnil // a project may keep the list out of git
		}
	} else if err != nil {
		return nil, err
	}
	var list map[string]any
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte(bom)), &list); err != nil {
		return nil, fmt.Errorf("%s is damaged; restore it from git: %w", hashesFile, err)
	}
	if nested, ok := list["hashes"].(map[string]any); ok { // older lists have the paths at the top
		list = nested
	}
	hashes := make(map[string]string, len(list))
	for name, value := range list {
		if hash, ok := value.(string); ok {
			hashes[path.Clean(strings.ReplaceAll(name, `\`, "/"))] = strings.ToLower(hash)
		}
	}
	return hashes, nil
}

// lastCommitted returns the last version of a deleted file that git has, or nil.
func lastCommitted(root, name string) []byte {
	revisions := []string{"HEAD"}
	if deletion, _ := git.Run(root, "rev-list", "--max-count=1", "HEAD", "--", name); deletion != "" {
		revisions = append(revisions, deletion+"^")
	}
	for _, revision := range revisions {
		if data, err := git.Command(root, "cat-file", "blob", revision+":./"+name).Output(); err == nil {
			return data
		}
	}
	return nil
}

const bom = "\ufeff"

// matches reports whether content has one of the hashes, with either kind of line end.
func matches(content []byte, hashes []string) bool {
	lf := bytes.ReplaceAll(bytes.TrimPrefix(content, []byte(bom)), []byte("\r\n"), []byte("\n"))
	crlf := bytes.ReplaceAll(lf, []byte("\n"), []byte("\r\n"))
	return slices.ContainsFunc([][]byte{content, lf, crlf}, func(form []byte) bool {
		sum := sha256.Sum256(form)
		return slices.Contains(hashes, hex.EncodeToString(sum[:]))
	})
}

// present lists the installed files that still exist.
func (in *installation) present() []string { return slices.Sorted(maps.Keys(in.edited)) }

// isUnedited reports whether a file exists as Trellis wrote it.
func (in *installation) isUnedited(name string) bool {
	edited, exists := in.edited[name]
	return exists && !edited
}

func topFolder(name string) string {
	folder, _, _ := strings.Cut(name, "/")
	return folder
}

// inClientFolder reports whether a file belongs to a client that we generate for.
func (in *installation) inClientFolder(name string) bool {
	_, known := in.layout.Folders[topFolder(name)]
	return known
}

func (in *installation) platformsOf(files []string) (names []string) {
	for _, name := range files {
		if platform := in.layout.Folders[topFolder(name)]; platform != "" {
			names = append(names, platform)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
