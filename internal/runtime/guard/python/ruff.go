// Package python checks the style of Python source, through ruff.
package python

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/source/guardrules"
)

// errNoRuff means that a style rule cannot be checked.
var errNoRuff = errors.New("ruff checks this rule, and it is not installed")

// A Source is a file's path and text.
type Source struct{ Path, Text string }

// A Finding is a line that breaks a rule.
type Finding struct {
	Source  int // the index of the file among the sources
	Line    int
	Message string
	// Unparsed says that the file is not valid Python, so nothing was checked.
	Unparsed bool
}

// Check returns where sources break a rule. root is searched for a virtual
// environment with ruff, if the PATH has none.
func Check(root string, rule guardrules.ListRule, sources []Source) ([]Finding, error) {
	switch rule.Kind {
	case guardrules.PythonIndent:
		return ruff(root, sources, "E111,E117,W191", "indent-width="+rule.Values[0])
	case guardrules.QuoteStyle:
		return ruff(root, sources, "Q000", "lint.flake8-quotes.inline-quotes="+strconv.Quote(rule.Values[0]))
	}
	return ruff(root, sources, "D101,D102,D103")
}

func findRuff(root string) (string, error) {
	venv := filepath.Join(root, ".venv")
	for _, program := range []string{"ruff", filepath.Join(venv, "bin", "ruff"), filepath.Join(venv, "Scripts", "ruff")} {
		if found, err := exec.LookPath(program); err == nil {
			return found, nil
		}
	}
	return "", errNoRuff
}

// ruff checks copies, since the text to judge may be in the index or a commit.
// The project's own ruff settings and noqa comments cannot loosen the rule.
func ruff(root string, sources []Source, codes string, settings ...string) ([]Finding, error) {
	program, err := findRuff(root)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "trellis-gen-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	for i, source := range sources {
		// The name stays, since it tells ruff whether the module is public.
		copied := filepath.Join(dir, strconv.Itoa(i), filepath.Base(source.Path))
		if err := fsx.WriteFile(copied, []byte(source.Text), 0o600); err != nil {
			return nil, err
		}
	}
	args := []string{
		"check", "--isolated", "--no-cache", "--preview", "--ignore-noqa", "--no-respect-gitignore",
		"--exit-zero", "--output-format", "json", "--select", codes,
	}
	for _, setting := range settings {
		args = append(args, "--config", setting)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(program, append(args, ".")...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "RUFF_") })
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("ruff failed: %s (%w)", strings.TrimSpace(stderr.String()), err)
	}
	return parseReport(out, strings.Split(codes, ","), len(sources))
}

func parseReport(report []byte, codes []string, sources int) ([]Finding, error) {
	var entries []struct {
		Code, Filename, Message string
		Location                struct{ Row int }
	}
	if err := json.Unmarshal(report, &entries); err != nil {
		return nil, fmt.Errorf("ruff's report cannot be read: %w", err)
	}
	var findings []Finding
	for _, entry := range entries {
		source, err := strconv.Atoi(filepath.Base(filepath.Dir(entry.Filename)))
		if err != nil || source < 0 || source >= sources {
			return nil, fmt.Errorf("ruff reported on an unknown file, %s", entry.Filename)
		}
		findings = append(findings, Finding{source, entry.Location.Row, entry.Message, !slices.Contains(codes, entry.Code)})
	}
	return findings, nil
}
