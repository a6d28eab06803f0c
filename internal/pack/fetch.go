package pack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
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

// newRepository makes an empty folder to run git in, so that the project's own git settings
// play no part.
func (s *Store) newRepository() (*repository, error) {
	dir, err := os.MkdirTemp("", "trellis-pack-")
	return &repository{dir: dir, unattended: s.Unattended}, err
}

// remote returns an address that git can follow from any folder.
func (s *Store) remote(url string) string {
	if isLocal(url) && !filepath.IsAbs(url) {
		return filepath.Join(s.base(), url)
	}
	return url
}

// clone fetches a branch, tag or commit; "" is the default branch.
func (s *Store) clone(url, ref string) (*repository, error) {
	r, err := s.newRepository()
	if err != nil {
		return nil, err
	}
	args, revision := []string{"clone", "--bare", "--quiet", "--no-local"}, "HEAD"
	if url = s.remote(url); isLocal(url) || strings.HasPrefix(url, "file://") {
		// The sending git runs on this machine too, and need not make anything smaller.
		args = append(args, "--upload-pack=git "+streaming+" -c pack.window=0 -c pack.compression=0 upload-pack")
	}
	if isCommit(ref) {
		revision = ref // a commit can be anywhere in the history
	} else if args = append(args, "--depth=1"); ref != "" {
		args = append(args, "--branch="+ref)
	}
	if _, err = r.run(append(args, "--", url, ".")...); err != nil {
		r.close()
		return nil, err
	}
	commit, err := r.run("rev-parse", "--verify", "--quiet", revision+"^{commit}")
	if r.commit = strings.TrimSpace(string(commit)); err != nil {
		r.close()
		return nil, fmt.Errorf("%s has no commit %s", url, revision)
	}
	return r, nil
}

func (r *repository) close() { _ = os.RemoveAll(r.dir) } // the system clears what is left

// streaming has git pass large files through, where by default it would hold or map them whole.
const streaming = "-c core.bigFileThreshold=1m -c core.deltaBaseCacheLimit=16m " +
	"-c core.packedGitWindowSize=1m -c core.packedGitLimit=8m"

func (r *repository) run(args ...string) ([]byte, error) {
	out, err := r.command(args...).Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(failed.Stderr))
	}
	return out, err
}

func (r *repository) command(args ...string) *exec.Cmd {
	cmd := git.Command(r.dir, append(strings.Fields(streaming), args...)...)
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
	return cmd
}

// A blob is an entry of the repository's tree.
type blob struct {
	mode, id string
	size     int64
	path     string // within the pack's folder
}

func (b blob) isFile() bool { return strings.HasPrefix(b.mode, "100") }

// list returns every entry of the commit.
func (r *repository) list() ([]blob, error) {
	out, err := r.run("ls-tree", "-r", "-l", "-z", r.commit)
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

// copyTo writes the blobs into a folder, as git prints them.
func (r *repository) copyTo(dir string, blobs []blob) error {
	var ids strings.Builder
	var total int64
	for _, b := range blobs {
		if total += b.size; total > MaxBytes || len(blobs) > MaxFiles {
			return fmt.Errorf("the pack passes the limit of %d files or %d MiB; choose a part of it with --path",
				MaxFiles, MaxBytes>>20)
		}
		ids.WriteString(b.id + "\n")
	}
	cmd := r.command("cat-file", "--batch", "--buffer")
	cmd.Stdin = strings.NewReader(ids.String())
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer cmd.Wait() //nolint:errcheck // a failure shows as a blob that is cut short
	defer pipe.Close()
	out := bufio.NewReaderSize(pipe, 64<<10)
	for _, b := range blobs {
		mode := fs.FileMode(0o666)
		if b.mode == "100755" {
			mode = 0o777
		}
		if err := fsx.CopyNew(filepath.Join(dir, filepath.FromSlash(b.path)), printedBlob{b, out}, mode); err != nil {
			return err
		}
	}
	return nil
}

// A printedBlob is the next blob in the output of `git cat-file --batch`. It can be written once.
type printedBlob struct {
	blob
	out *bufio.Reader
}

func (b printedBlob) Size() int64 { return b.size }

func (b printedBlob) WriteTo(w io.Writer) (written int64, err error) {
	if heading, _ := b.out.ReadString('\n'); heading != fmt.Sprintf("%s blob %d\n", b.id, b.size) {
		return 0, fmt.Errorf("git did not give %s", b.path)
	}
	if written, err = io.CopyN(w, b.out, b.size); err == nil {
		_, err = b.out.Discard(1) // a line end follows
	}
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("git gave only a part of %s", b.path)
	}
	return written, err
}
