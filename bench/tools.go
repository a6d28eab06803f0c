package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const rulesyncVersion = "17.0.0"

// tools is a folder that holds every program of a run, and is its whole PATH,
// so that no real client or setting of the user's takes part.
type tools struct{ bin, home string }

func (t tools) path(name string) string { return filepath.Join(t.bin, name) }

func (t tools) command(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(t.path(args[0]), args[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + t.bin, "HOME=" + t.home, "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=ada", "GIT_AUTHOR_EMAIL=ada@example.com", "GIT_COMMITTER_NAME=ada", "GIT_COMMITTER_EMAIL=ada@example.com",
		"CLAUDE_CODE_SESSION_ID=" + conversation,
	}
	return cmd
}

// installTools builds our programs as a release does, and links the others.
func installTools(dir string, withRulesync bool) (tools, error) {
	t := tools{bin: filepath.Join(dir, "bin"), home: filepath.Join(dir, "home")}
	repository, err := host("", "go", "list", "-m", "-f", "{{.Dir}}")
	if err != nil {
		return t, err
	}
	if err := errors.Join(os.Mkdir(t.bin, 0o777), os.Mkdir(t.home, 0o777)); err != nil {
		return t, err
	}
	_, err = host(repository, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", t.bin,
		"./cmd/trellis-gen", "./bench/empty", "./bench/floor")
	if err != nil {
		return t, err
	}
	self, err := os.Executable()
	if err != nil {
		return t, err
	}
	links := map[string]string{launcherName: self, workerName: self}
	borrowed := []string{"git", "sh", "grep", "ps", "sync"}
	if withRulesync {
		borrowed = append(borrowed, "node")
		if links["rulesync"], err = installRulesync(filepath.Join(repository, "bench", ".tools")); err != nil {
			return t, fmt.Errorf("%w\n--rulesync=false leaves the comparison out", err)
		}
	}
	for _, name := range borrowed {
		if links[name], err = exec.LookPath(name); err != nil {
			return t, err
		}
	}
	for name, target := range links {
		err = errors.Join(err, os.Symlink(target, t.path(name)))
	}
	return t, err
}

func installRulesync(prefix string) (string, error) {
	program := filepath.Join(prefix, "node_modules", ".bin", "rulesync")
	if version, _ := host("", program, "--version"); version == rulesyncVersion {
		return program, nil
	}
	if err := os.MkdirAll(prefix, 0o777); err != nil {
		return "", err
	}
	_, err := host("", "npm", "install", "--prefix", prefix, "--no-audit", "--no-fund",
		"--ignore-scripts", "--engine-strict", "rulesync@"+rulesyncVersion)
	return program, err
}

// host runs a program in the user's own environment.
func host(dir string, args ...string) (string, error) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
	return output(cmd)
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%.500s", cmd, err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}
