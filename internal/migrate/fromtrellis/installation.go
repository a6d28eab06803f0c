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
	"github.com/trellis-gen/trellis-gen/internal/fsx"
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
}

func readInstallation(tree *fsx.Tree) (installation, error) {
	in := installation{edited: map[string]bool{}, unreachable: map[string]error{}}
	if _, err := toml.Decode(layoutText, &in.layout); err != nil {
		return in, err
	}
	hashes, err := readHashes(tree)
	if err != nil {
		return in, err
	}
	known := uneditedHashes(hashes, in.layout.findByName(tree))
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

func readHashes(tree *fsx.Tree) (map[string]string, error) {
	data, err := fsx.ReadFile(tree, hashesFile, trellisdir.MaxTextBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(
			"there is no %s: Trellis did not install this project, or it has been imported already", hashesFile)
	} else if err != nil {
		return nil, err
	}
	var list struct{ Hashes map[string]string }
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte(bom)), &list); err != nil {
		return nil, fmt.Errorf("%s is damaged; restore it from git: %w", hashesFile, err)
	}
	if list.Hashes == nil {
		return nil, fmt.Errorf(`%s has no "hashes"; bring the project to Trellis 0.6 with "trellis update" first`, hashesFile)
	}
	hashes := make(map[string]string, len(list.Hashes))
	for name, hash := range list.Hashes {
		hashes[path.Clean(strings.ReplaceAll(name, `\`, "/"))] = strings.ToLower(hash)
	}
	return hashes, nil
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

// platforms lists the platforms that still have a file of Trellis's or, in a
// clone that lacks every client's folder, those that had one.
func (in *installation) platforms() []string {
	if names := in.platformsOf(in.present()); names != nil {
		return names
	}
	return in.platformsOf(in.listed)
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
