//go:build conformance && linux

package conformance

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/conformance/harness"
)

const restrictedSource = `
-- .trellis/config.yaml --
platforms: [all]
builtin: false
-- .trellis/permissions.yaml --
deny: ["Bash(mkdir *)"]
-- .trellis/guard/action.links.yaml --
deny_commands: [{command: ln, message: PROJECT_MESSAGE}]
-- pkg/deep/a.txt --
text
`

// withUserHook generates the project, and a personal source with one deny, so that every client gets an entry at home.
func withUserHook(t *testing.T, client *harness.Client) *harness.Project {
	t.Helper()
	p := harness.NewProject(t, client, restrictedSource)
	p.AddPersonal("-- config.yaml --\nplatforms: [" + client.Name + "]\n-- permissions.yaml --\ndeny: [\"Bash(mkfifo *)\"]\n")
	p.Trellis("generate")
	p.Trellis("generate", "-g")
	p.TrustPersonalHooks()
	return p
}

func TestUserLevelHookHoldsATrustedProjectsRules(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := withUserHook(t, client)
		for _, folder := range []string{"", "pkg/deep"} {
			p.Folder = folder
			link := harness.Shell("ln -s a.txt linked")
			run := p.Run("Begin the work.", harness.Shell("touch allowed"), harness.Shell("env mkdir denied"),
				harness.Shell("env mkfifo personal"), link)
			for name, wanted := range map[string]bool{"allowed": true, "denied": false, "personal": false, "linked": false} {
				if p.Exists(path.Join(folder, name)) != wanted {
					t.Errorf("started in %q, %s was made: %v", folder, name, !wanted)
				}
			}
			if !strings.Contains(run.Result(link), "PROJECT_MESSAGE") {
				t.Errorf("started in %q, the model was told: %s", folder, run.Result(link))
			}
			// The guard logs a call each time that it judges it.
			if log := p.Trellis("guard", "log", "--json"); strings.Count(log, "(write "+path.Join(folder, "allowed")+")") != 1 {
				t.Errorf("started in %q, the guard logged:\n%s", folder, log)
			}
		}
	})
}

func TestUserLevelHookIgnoresAnUntrustedProject(t *testing.T) {
	harness.Each(t, func(t *testing.T, client *harness.Client) {
		p := withUserHook(t, client)
		// The copy has none of the clients' own files, so only our hook could bring its text.
		p.Copy("../stranger/.trellis", os.DirFS(p.Path(".trellis")))
		p.WriteFile("../stranger/pkg/a.txt", "text\n")
		p.Exec("git", "init", "--quiet", "../stranger")
		p.Folder = "../stranger/pkg"
		trustStartFolderOnly(t, p, client)

		run := p.Run("Begin the work.", harness.Shell("env mkdir made"), harness.Shell("ln -s a.txt linked"), harness.Shell("env mkfifo personal"))
		if !p.Exists(p.Folder+"/made") || !p.Exists(p.Folder+"/linked") || p.Exists(p.Folder+"/personal") {
			t.Errorf("the project's rules applied, or the person's did not:\n%s", p.Exec("ls"))
		}
		if text := run.Text(); strings.Contains(text, "PROJECT_MESSAGE") || strings.Contains(text, "Bash(mkdir") {
			t.Error("the project's text reached the model")
		}
	})
}

// trustStartFolderOnly lets a client run in the folder where it starts, and leaves the project above it untrusted.
func trustStartFolderOnly(t *testing.T, p *harness.Project, client *harness.Client) {
	t.Helper()
	start, _ := json.Marshal(p.Path(p.Folder))
	edit, needed := map[string][3]string{
		"gemini":    {".gemini/trustedFolders.json", "{", fmt.Sprintf(`{%s:"TRUST_FOLDER",`, start)},
		"codebuddy": {".codebuddy/settings.json", `"trustAll"`, fmt.Sprintf(`"trustedDirectories":[%s],"unused"`, start)},
		"qwen":      {".qwen/settings.json", `"auth"`, `"folderTrust":{"enabled":true},"auth"`}, // or it trusts every folder
	}[client.Name]
	if is(client, "qwen") {
		p.WriteFile("../home/.qwen/trustedFolders.json", fmt.Sprintf(`{%s:"TRUST_FOLDER"}`, start))
	}
	if !needed {
		return
	}
	file := filepath.Join(p.Home, edit[0])
	content, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, []byte(strings.Replace(string(content), edit[1], edit[2], 1)), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
