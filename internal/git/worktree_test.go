package git

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestWorktreesAreFoundWithoutGit(t *testing.T) {
	base, _ := filepath.EvalSymlinks(t.TempDir())
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	at := func(name string) string { return filepath.Join(base, name) }
	run := func(dir string, args ...string) string {
		t.Helper()
		options := []string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"}
		out, err := Run(at(dir), append(options, args...)...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	run(".", "init", "main")
	run("main", "commit", "--allow-empty", "-m", "first")
	for _, dir := range []string{"main/inner/a", "b b", "gone"} {
		run("main", "worktree", "add", "--detach", at(dir))
	}
	if err := os.RemoveAll(at("gone")); err != nil {
		t.Fatal(err)
	}
	run(".", "clone", "--bare", "main", "bare.git")
	run("bare.git", "worktree", "add", "--detach", at("of-bare"))
	run("main", "submodule", "add", at("bare.git"), "sub")
	run("main/sub", "worktree", "add", "--detach", at("of-sub"))

	for _, c := range []struct {
		top, main string
		others    []string
	}{
		{"main", "main", []string{"main/inner/a", "b b"}},
		{"main/inner/a", "main", []string{"main", "b b"}},
		{"of-bare", "", nil},
		{"main/sub", "main/sub", []string{"of-sub"}},
		{"of-sub", "main/sub", []string{"main/sub"}},
	} {
		dir := at(c.top + "/app")
		got := Locate(dir)
		common := from(at(c.top), run(c.top, "rev-parse", "--git-common-dir"))
		if got.Top != at(c.top) || got.CommonDir != common || got.Linked() != (c.top != c.main) {
			t.Errorf("%s: got %+v; git's common folder is %s", c.top, got, common)
		}
		if main := InMain(dir); c.main == "" && main != "" || c.main != "" && main != at(c.main+"/app") {
			t.Errorf("%s: in the main checkout it is %q", c.top, main)
		}
		var want []string
		for _, other := range c.others {
			want = append(want, at(other+"/app"))
		}
		if others := InOtherWorktrees(dir); !slices.Equal(others, want) {
			t.Errorf("%s: the others are %q, want %q", c.top, others, want)
		}
		if got.SameRepository(Locate(at("b b"))) != (c.main == "main") {
			t.Errorf("%s: wrong about sharing a repository with a worktree of main", c.top)
		}
	}
}
