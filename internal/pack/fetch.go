package pack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/secret"
	"github.com/trellis-gen/trellis-gen/internal/source/packpin"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// Limits on what one pack vendors.
const (
	MaxFiles = 20_000
	MaxBytes = 256 << 20
)

// SplitRef splits URL@REF. An @ before the path, as in git@host:repo, is part of the URL.
func SplitRef(address string) (url, ref string) {
	if fsx.Exists(address) {
		return address, ""
	}
	path := address
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		_, path, _ = strings.Cut(rest, "/")
	} else if !isLocal(address) {
		_, path, _ = strings.Cut(address, ":")
	}
	if at := strings.LastIndexByte(path, '@'); at >= 0 {
		return address[:len(address)-len(path)+at], path[at+1:]
	}
	return address, ""
}

// isLocal follows git: a colon before any slash makes an address remote.
func isLocal(url string) bool {
	first, _, _ := strings.Cut(url, "/")
	return !strings.Contains(first, ":") || filepath.VolumeName(url) != ""
}

func checkAddress(pin packpin.Pack) error {
	user, _, hasUser := strings.Cut(strings.TrimPrefix(pin.URL, "https://"), "@")
	userIsToken := hasUser && strings.HasPrefix(pin.URL, "https://") && len(user) > 30 && !strings.Contains(user, "/")
	looksLikeOption := strings.HasPrefix(pin.URL, "-") || strings.HasPrefix(pin.Ref, "-")
	namesHelper := strings.Contains(strings.Split(pin.URL, "/")[0], "::") // as in ext::COMMAND, which git would run
	switch {
	case looksLikeOption || namesHelper:
		return errors.New("give the address of a git repository, with a branch, tag or commit after @ if you like")
	case secret.InSetting("", pin.URL) != "" || userIsToken:
		return fmt.Errorf("the address holds a credential, which would be committed in %s; let git's credential helper supply it",
			trellisdir.PackPins)
	}
	return nil
}

func isCommit(ref string) bool { return len(ref) >= 7 && strings.Trim(ref, "0123456789abcdef") == "" }

// A repository is a bare clone in a temporary folder. Nothing is checked out,
// so no filter, hook or link of the pack's ever takes effect.
type repository struct {
	dir, commit string
	unattended  bool
}

// clone fetches a branch, tag or commit; "" is the default branch.
func (s *Store) clone(url, ref string) (*repository, error) {
	dir, err := os.MkdirTemp("", "trellis-pack-")
	if err != nil {
		return nil, err
	}
	r := &repository{dir: dir, unattended: s.Unattended}
	if isLocal(url) && !filepath.IsAbs(url) {
		url = filepath.Join(s.root, url)
	}
	args, revision := []string{"clone", "--bare", "--quiet", "--no-local"}, "HEAD"
	if isCommit(ref) {
		revision = ref // a commit can be anywhere in the history
	} else if args = append(args, "--depth=1"); ref != "" {
		args = append(args, "--branch="+ref)
	}
	if _, err = r.run(nil, append(args, "--", url, ".")...); err != nil {
		r.close()
		return nil, err
	}
	commit, err := r.run(nil, "rev-parse", "--verify", "--quiet", revision+"^{commit}")
	if r.commit = strings.TrimSpace(string(commit)); err != nil {
		r.close()
		return nil, fmt.Errorf("%s has no commit %s", url, revision)
	}
	return r, nil
}

func (r *repository) close() { _ = os.RemoveAll(r.dir) } // the system clears what is left

func (r *repository) run(input io.Reader, args ...string) ([]byte, error) {
	cmd := git.Command(r.dir, args...)
	cmd.Stdin = input
	// Inside a git hook, these would point at the project's own repository.
	locations := []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(locations, name)
	})
	if args[0] != "clone" {
		cmd.Env = append(cmd.Env, "GIT_DIR="+r.dir)
	}
	if r.unattended {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0")
	}
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

// A blob is an entry of the repository's tree.
type blob struct {
	mode, id string
	size     int64
	path     string // within the pack's folder
	content  []byte // once read
}

func (b blob) isFile() bool { return strings.HasPrefix(b.mode, "100") }

// list returns every entry of the commit.
func (r *repository) list() ([]blob, error) {
	out, err := r.run(nil, "ls-tree", "-r", "-l", "-z", r.commit)
	var blobs []blob
	for line := range strings.SplitSeq(string(out), "\x00") {
		about, path, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 4 {
			size, _ := strconv.ParseInt(fields[3], 10, 64) // a submodule has none
			blobs = append(blobs, blob{mode: fields[0], id: fields[2], size: size, path: path})
		}
	}
	return blobs, err
}

// read fills in the blobs' content.
func (r *repository) read(blobs []blob) error {
	var ids strings.Builder
	var total int64
	for _, b := range blobs {
		if total += b.size; total > MaxBytes || len(blobs) > MaxFiles {
			return fmt.Errorf("the pack passes the limit of %d files or %d MiB; choose a part of it with --path",
				MaxFiles, MaxBytes>>20)
		}
		ids.WriteString(b.id + "\n")
	}
	out, err := r.run(strings.NewReader(ids.String()), "cat-file", "--batch")
	if err != nil {
		return err
	}
	for i, b := range blobs {
		if _, out, _ = bytes.Cut(out, []byte("\n")); int64(len(out)) <= b.size {
			return fmt.Errorf("git gave only a part of %s", b.path)
		}
		blobs[i].content, out = out[:b.size], out[b.size+1:]
	}
	return nil
}
