package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestInstall builds this system's packages, and has npm pack and install them, offline.
func TestInstall(t *testing.T) {
	if _, err := exec.LookPath("npm"); err != nil || runtime.GOOS == "windows" {
		t.Skip("this needs npm and a POSIX shell")
	}
	system, err := exec.Command("node", "--print", "process.platform + '-' + process.arch").Output()
	if err != nil {
		t.Fatal(err)
	}
	out, host := t.TempDir(), strings.TrimSpace(string(system))
	if err := build("v1.2.3", out, []string{host}); err != nil {
		t.Fatal(err)
	}
	settings := func(home string) []string {
		return []string{"HOME=" + home, "npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false"}
	}
	pack := exec.Command("npm", "pack", "./trellis-gen", "./trellis-gen-"+host)
	pack.Dir, pack.Env = out, append(settings(t.TempDir()), "PATH="+os.Getenv("PATH"))
	if printed, err := pack.CombinedOutput(); err != nil {
		t.Fatalf("npm pack: %v\n%s", err, printed)
	}
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Vars = append(env.Vars, settings(filepath.Join(env.WorkDir, "home"))...)
		env.Setenv("SYSTEM", host)
		env.Setenv("LAUNCHER", filepath.Join(out, "trellis-gen-1.2.3.tgz"))
		env.Setenv("PROGRAM", filepath.Join(out, fmt.Sprintf("trellis-gen-%s-1.2.3.tgz", host)))
		return nil
	}})
}
