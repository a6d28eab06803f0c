// Command npm builds the npm packages: trellis-gen, which is a small launcher, and one with the
// native program for each system. Each is a folder, ready for `npm pack`.
//
//	go run ./npm --version 1.2.3
//	go run ./npm --version 1.2.3 --systems linux-x64,darwin-arm64 --out /tmp/packages
package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

//go:embed launcher
var launcher embed.FS

const program = "trellis-gen"

// A target is a system as Go names it.
type target struct{ os, arch string }

// systems is by Node's names. The program is built without cgo, so it runs with any C library.
var systems = map[string]target{
	"darwin-arm64": {"darwin", "arm64"},
	"darwin-x64":   {"darwin", "amd64"},
	"linux-arm64":  {"linux", "arm64"},
	"linux-x64":    {"linux", "amd64"},
	"win32-arm64":  {"windows", "arm64"},
	"win32-x64":    {"windows", "amd64"},
}

func systemNames() []string { return slices.Sorted(maps.Keys(systems)) }

func packageFor(system string) string { return "@" + program + "/" + system }

// A manifest is a package.json.
type manifest struct {
	Name        string            `json:"name"`
	Version     string            `json:"version"`
	Description string            `json:"description"`
	License     string            `json:"license"`
	OS          []string          `json:"os,omitempty"`
	CPU         []string          `json:"cpu,omitempty"`
	Engines     map[string]string `json:"engines,omitempty"`
	Bin         map[string]string `json:"bin,omitempty"`
	Scripts     map[string]string `json:"scripts,omitempty"`
	Optional    map[string]string `json:"optionalDependencies,omitempty"`
	// Unplugged asks Yarn to unpack the package, since no program runs from inside a zip file.
	Unplugged bool `json:"preferUnplugged,omitempty"`
}

// A release is one version's packages.
type release struct {
	version    string
	repository string // our source
	out        string
}

func main() {
	version := pflag.String("version", "", "the `VERSION` of the packages and the program, such as 1.2.3")
	chosen := pflag.StringSlice("systems", systemNames(), "the `SYSTEMS` to build for")
	out := pflag.String("out", "dist/npm", "the `FOLDER` that gets the packages")
	pflag.Parse()
	if err := build(*version, *out, *chosen); err != nil {
		fmt.Fprintln(os.Stderr, "npm:", err)
		os.Exit(1)
	}
}

func build(version, out string, chosen []string) error {
	if version = strings.TrimPrefix(version, "v"); version == "" {
		return errors.New("give the packages a version, as in --version 1.2.3")
	}
	for _, system := range chosen {
		if _, known := systems[system]; !known {
			return fmt.Errorf("unknown system %q; use %s", system, strings.Join(systemNames(), ", "))
		}
	}
	repository, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return fmt.Errorf("run this in the repository: %w", err)
	}
	r := release{version: version, repository: strings.TrimSpace(string(repository))}
	if r.out, err = filepath.Abs(out); err != nil {
		return err
	}
	for _, system := range chosen {
		if err := r.writeProgram(system); err != nil {
			return fmt.Errorf("%s: %w", system, err)
		}
	}
	return r.writeLauncher(chosen)
}

func (r release) writeProgram(system string) error {
	platform, cpu, _ := strings.Cut(system, "-")
	dir, err := r.newPackage(program+"-"+system, manifest{
		Name: packageFor(system), Description: "The " + program + " program for " + system,
		OS: []string{platform}, CPU: []string{cpu}, Unplugged: true,
	})
	if err != nil {
		return err
	}
	// These are the flags of .goreleaser.yaml.
	compile := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X main.version="+r.version, "-o", dir, "./cmd/"+program)
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+systems[system].os, "GOARCH="+systems[system].arch)
	compile.Dir, compile.Stderr = r.repository, os.Stderr
	return compile.Run()
}

// writeLauncher writes the package that users install. It names the systems' packages as
// optional, and npm takes the one that fits. `npm ci` would fail on one that was never built.
func (r release) writeLauncher(chosen []string) error {
	optional := map[string]string{}
	for _, system := range chosen {
		optional[packageFor(system)] = r.version
	}
	dir, err := r.newPackage(program, manifest{
		Name: program, Description: "One source of agents, skills, commands and rules for every AI coding client",
		Engines: map[string]string{"node": ">=18"}, Bin: map[string]string{program: program},
		Scripts: map[string]string{"postinstall": "node install.js"}, Optional: optional,
	})
	if err != nil {
		return err
	}
	scripts, _ := fs.Sub(launcher, "launcher") // the name is valid
	return os.CopyFS(dir, scripts)
}

// newPackage makes a folder anew, with a manifest and the licence.
func (r release) newPackage(folder string, m manifest) (dir string, _ error) {
	m.Version, m.License = r.version, "MIT"
	data, err := text.MarshalJSON(m, "  ")
	licence, readErr := os.ReadFile(filepath.Join(r.repository, "LICENSE"))
	if err = errors.Join(err, readErr); err != nil {
		return "", err
	}
	dir = filepath.Join(r.out, folder)
	return dir, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777),
		os.WriteFile(filepath.Join(dir, "package.json"), data, 0o666), os.WriteFile(filepath.Join(dir, "LICENSE"), licence, 0o666))
}
