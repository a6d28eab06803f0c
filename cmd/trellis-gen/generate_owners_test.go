//go:build unix

// These tests need users, modes and a umask.

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func (p changingProject) walk(visit func(name string, info fs.FileInfo) error) {
	p.Helper()
	err := filepath.Walk(p.root, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return visit(name, info)
	})
	if err != nil {
		p.Fatal(err)
	}
}

func (p changingProject) shell(script string, as *syscall.Credential) {
	p.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.root, cleanEnv(os.Getenv("PATH"), p.TempDir()), &syscall.SysProcAttr{Credential: as}
	if output, err := cmd.CombinedOutput(); err != nil {
		p.Fatalf("%s: %v: %s", script, err, output)
	}
}

func TestNewFilesFollowTheUmaskAndOldOnesKeepTheirMode(t *testing.T) {
	t.Parallel()
	for umask, want := range map[string]fs.FileMode{"002": 0o664, "077": 0o600} {
		p := newChangingProject(t)
		p.setVersion(0)
		p.shell("chmod 640 AGENTS.md; umask "+umask+"; trellis-gen generate; trellis-gen new agent fresh", nil)
		for name, want := range map[string]fs.FileMode{
			"AGENTS.md": 0o640, ".claude/agents/a0.md": want, ".trellis/generated.lock": want, ".trellis/agents/fresh.md": want,
			".trellis/.runtime/generate.flock": want,
		} {
			if info, err := os.Stat(filepath.Join(p.root, name)); err != nil || info.Mode().Perm() != want {
				t.Errorf("with umask %s, %s is %v (%v), want %v", umask, name, info, err, want)
			}
		}
	}
}

const projectOwner, colleague, teamGroup = 4001, 4002, 4000

// newOwnedProject belongs to a user who shares it with a group.
func newOwnedProject(t *testing.T) changingProject {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as other users")
	}
	p := newChangingProject(t)
	p.setVersion(0)
	p.shell(`chmod 755 ..; cp "$(command -v trellis-gen)" ..; chmod -R g+w .`, nil)
	p.walk(func(name string, _ fs.FileInfo) error { return os.Chown(name, projectOwner, teamGroup) })
	return p
}

func TestARunAsRootLeavesEverythingTheUsers(t *testing.T) {
	t.Parallel()
	p := newOwnedProject(t)
	p.shell(`trellis-gen init -u ann; trellis-gen import; trellis-gen task create One; trellis-gen journal --title One
		rm .trellis/agents/a0.md; trellis-gen generate`, nil)
	p.walk(func(name string, info fs.FileInfo) error {
		if owner := info.Sys().(*syscall.Stat_t).Uid; owner != projectOwner {
			t.Errorf("%s belongs to %d", strings.TrimPrefix(name, p.root), owner)
		}
		return nil
	})
}

func TestARunByAColleagueLocksNobodyOut(t *testing.T) {
	t.Parallel()
	p := newOwnedProject(t)
	p.shell("umask 022; ../trellis-gen generate", &syscall.Credential{Uid: colleague, Gid: colleague, Groups: []uint32{teamGroup}})
	if info, err := os.Stat(filepath.Join(p.root, "AGENTS.md")); err != nil || info.Sys().(*syscall.Stat_t).Uid != projectOwner {
		t.Errorf("AGENTS.md changed its owner: %v", err)
	}
	p.setVersion(1)
	p.shell("../trellis-gen generate; ../trellis-gen clean", &syscall.Credential{Uid: projectOwner, Gid: teamGroup})
}
