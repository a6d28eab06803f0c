package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/spec"
)

// programs are on the PATH of every script.
var programs = map[string]func(){"trellis-gen": main}

// addProgram offers a fake program to the scripts. Call it from init.
func addProgram(name string, run func()) { programs[name] = run }

func TestMain(m *testing.M) { testscript.Main(fencedTests{m}, programs) }

// fencedTests keeps the tests' folders out of any repository or project. The
// program looks upward for both, so it would otherwise read and change the one
// that happens to hold the temporary folder.
type fencedTests struct{ *testing.M }

func (m fencedTests) Run() int {
	dir := firstOutsideProjects(os.Getenv("GOTMPDIR"), os.TempDir(), "/tmp", "/var/tmp")
	if dir == "" {
		fmt.Fprintln(os.Stderr, "set TMPDIR to a folder that lies in no git repository and no trellis-gen project")
		return 1
	}
	for _, name := range []string{"GOTMPDIR", "TMPDIR", "TMP"} {
		os.Setenv(name, dir)
	}
	return m.M.Run()
}

// firstOutsideProjects returns the first folder with no repository or project at or above it, or "".
func firstOutsideProjects(dirs ...string) string {
	for _, dir := range dirs {
		target, err := filepath.EvalSymlinks(dir)
		if err != nil || !filepath.IsAbs(target) || fsx.WorkTreeTop(target) != "" {
			continue
		}
		if _, err := spec.FindRoot(target); errors.Is(err, spec.ErrNoProject) {
			return dir
		}
	}
	return ""
}

// cleanEnv is an environment with nothing of the user's in it. It passes on
// GOCOVERDIR, without which a program built by go test -cover prints a warning.
func cleanEnv(path, home string) []string {
	return []string{"PATH=" + path, "HOME=" + home, "USERPROFILE=" + home, "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
}

// TestScripts runs testdata/scripts/AREA/*.txtar against the binary.
func TestScripts(t *testing.T) {
	areas, err := filepath.Glob("testdata/scripts/*")
	if err != nil {
		t.Fatal(err)
	}
	for _, area := range areas {
		t.Run(filepath.Base(area), func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir:           area,
				Setup:         isolate,
				Condition:     func(name string) (bool, error) { return condition(name, t.TempDir()) },
				Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "await": awaitFile},
				UpdateScripts: os.Getenv("UPDATE_SCRIPTS") != "",
			})
		})
	}
}

// condition answers a script's [ignorecase], for the disk that holds dir; [git:MINOR], which
// holds from git 2.MINOR on; and [utc], which holds where TZ=UTC gives times in UTC.
func condition(name, dir string) (bool, error) {
	if minor, isGit := strings.CutPrefix(name, "git:"); isGit {
		number, err := strconv.Atoi(minor)
		return git.Require(number) == nil, err
	}
	if name == "utc" {
		return runtime.GOOS != "windows" || time.Now().Format("-0700") == "+0000", nil
	}
	if name != "ignorecase" {
		return false, fmt.Errorf("unknown condition %q", name)
	}
	err := os.Mkdir(filepath.Join(dir, "probe"), 0o777)
	return fsx.Exists(filepath.Join(dir, "PROBE")), err
}

// isolate gives a script a home of its own and a git identity.
func isolate(env *testscript.Env) error {
	home := filepath.Join(env.WorkDir, ".home")
	env.Vars = append(env.Vars, "HOME="+home, "USERPROFILE="+home)
	env.Vars = append(env.Vars, gitIdentity()...)
	env.Setenv("SLASHED_WORK", filepath.ToSlash(env.WorkDir)) // for JSON and sh, where a backslash is an escape
	return os.MkdirAll(home, 0o777)
}

func gitIdentity() []string {
	return []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=dev", "GIT_AUTHOR_EMAIL=dev@example.com",
		"GIT_COMMITTER_NAME=dev", "GIT_COMMITTER_EMAIL=dev@example.com",
	}
}

// expectStatus is "status CODE PROGRAM ARGS...": exec with an exact exit code.
func expectStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status CODE PROGRAM [ARG...]")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		code = failed.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// awaitFile is "await PATH": wait for a background program to write a file.
func awaitFile(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if _, err := os.Stat(ts.MkAbs(args[0])); err == nil {
			return
		}
	}
	ts.Fatalf("%s never appeared", args[0])
}
