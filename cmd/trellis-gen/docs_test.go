package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

const repositoryRoot = "../../"

func readDoc(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(repositoryRoot + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// expectDoc fails unless a page is what the program produces.
func expectDoc(t *testing.T, name, produced string) {
	t.Helper()
	if os.Getenv("UPDATE_SCRIPTS") != "" {
		if err := os.WriteFile(repositoryRoot+name, []byte(produced), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if diff := udiff.Unified(name, "produced", readDoc(t, name), produced); diff != "" {
		t.Errorf("run this test with UPDATE_SCRIPTS=1 if the change is intended:\n%s", diff)
	}
}

func TestDocsCommandReference(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\nThis page is produced from the program's help. Every command takes `-C DIR`, to run as if\n" +
		"started there. The word `runtime` may stand before a runtime command.\n")
	var describe func(cmd *cobra.Command, heading string)
	describe = func(cmd *cobra.Command, heading string) {
		if cmd.Short == "" || cmd.Example == "" {
			t.Errorf("%s needs a summary and an example", cmd.CommandPath())
		}
		cmd.DisableFlagsInUseLine = true
		fmt.Fprintf(&page, "\n%s %s\n\n%s\n\n```\n%s\n",
			heading, strings.TrimPrefix(cmd.CommandPath(), "trellis-gen "), cmp.Or(cmd.Long, cmd.Short+"."), cmd.UseLine())
		fmt.Fprintf(&page, "%s\nExamples:\n%s\n```\n", plainSwitches(cmd.LocalFlags().FlagUsages()), strings.Trim(cmd.Example, "\n"))
		for _, sub := range cmd.Commands() {
			if !sub.Hidden {
				describe(sub, "###")
			}
		}
	}
	for _, group := range []string{groupGenerator, groupRuntime} {
		for _, cmd := range newRootCommand().Commands() {
			if cmd.GroupID == group && !cmd.Hidden {
				describe(cmd, "##")
			}
		}
	}
	expectDoc(t, "docs/reference/commands.md", page.String())
}

func TestDocsPlatformTable(t *testing.T) {
	names := platforms.FeatureNames()
	table := "| platform | " + strings.Join(names, " | ") + " |\n" + strings.Repeat("| --- ", len(names)+1) + "|\n"
	all, _ := platforms.Open(nil).Every()
	for _, p := range all {
		table += fmt.Sprintf("| `%s` ", p.Name)
		for _, feature := range p.Features(spec.Config{}) {
			table += "| " + feature.String() + " "
		}
		table += "|\n"
	}
	before, rest, _ := strings.Cut(readDoc(t, "docs/reference/platforms.md"), "<!-- table -->\n")
	_, after, _ := strings.Cut(rest, "<!-- /table -->\n")
	expectDoc(t, "docs/reference/platforms.md", before+"<!-- table -->\n"+table+"<!-- /table -->\n"+after)
}

// Each sh block that a text block follows must print that text. The others must succeed.
func TestDocsSessions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the manual's sessions are typed into a POSIX shell, and show its paths")
	}
	session := regexp.MustCompile("(?s)```sh\n(.*?)```\n(?:\n```text\n(.*?)```\n)?")
	dated := regexp.MustCompile(`\b\d\d-\d\d-([a-z])`)
	backupTime := regexp.MustCompile(`\d{8}-\d{6}\.\d{3}`)
	for _, name := range []string{"docs/guides/tutorial.md", "README.md"} {
		home := t.TempDir()
		dir := home
		expectDoc(t, name, session.ReplaceAllStringFunc(readDoc(t, name), func(blocks string) string {
			script := session.FindStringSubmatch(blocks)[1]
			runnable := strings.ReplaceAll(script, "go run ./cmd/trellis-gen", "trellis-gen")
			if strings.HasPrefix(runnable, "go ") || strings.HasPrefix(runnable, "CGO") {
				return blocks
			}
			shell := exec.Command("sh", "-ec", "trap 'pwd > \"$HOME/.pwd\"' EXIT\n"+runnable)
			shell.Dir, shell.Env = dir, append(gitIdentity(), cleanEnv(os.Getenv("PATH"), home)...)
			output, err := shell.CombinedOutput()
			last, _ := os.ReadFile(filepath.Join(home, ".pwd"))
			dir = strings.TrimSpace(string(last))
			if !strings.Contains(blocks, "```text") {
				if err != nil {
					t.Errorf("%s: %v\n%s%s", name, err, script, output)
				}
				return blocks
			}
			output = backupTime.ReplaceAll(output, []byte("TIME"))
			return "```sh\n" + script + "```\n\n```text\n" + dated.ReplaceAllString(string(output), "MM-DD-$1") + "```\n"
		}))
	}
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(repositoryRoot + "docs/*.md")
	readme := readDoc(t, "README.md")
	link := regexp.MustCompile(`\]\(([\w./-]+)(?:#[\w-]+)?\)`)
	for _, page := range append(pages, repositoryRoot+"README.md") {
		name := filepath.ToSlash(page)[len(repositoryRoot):]
		if name != "README.md" && !strings.Contains(readme, "("+name+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(readDoc(t, name), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", name, match[1])
			}
		}
	}
}
