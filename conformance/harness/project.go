//go:build conformance && linux

package harness

import (
	"cmp"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/trellis-gen/trellis-gen/conformance/mock"
)

// Project is a Git repository with a home folder, an environment and a model of its own.
type Project struct {
	Dir  string // the repository's root
	Home string
	// Folder is where clients and commands start, from the root.
	Folder string

	t       *testing.T
	client  *Client
	clients []*Client // client, and those added by Admit
	url     string
	env     []string
	session string // the latest conversation, for a client that resumes by name

	mutex         sync.Mutex
	conversations []*Conversation
	running       *Conversation // gets the requests that hold no marker
}

// NewProject makes a project for the client, holding the files of a txtar archive.
func NewProject(t *testing.T, client *Client, archive string) *Project {
	t.Helper()
	// Not t.TempDir, whose long names overflow the path of a socket.
	root, err := os.MkdirTemp(workPath(), client.Name)
	if err != nil {
		t.Fatal(err)
	}
	p := &Project{Dir: filepath.Join(root, "project"), Home: filepath.Join(root, "home"), t: t, client: client}
	temporary := filepath.Join(root, "tmp")
	for _, folder := range []string{p.Dir, p.Home, temporary} {
		p.must(os.Mkdir(folder, 0o755))
	}
	server := httptest.NewServer(mock.Handler(p.answer))
	p.url = server.URL
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		p.keep(root)
	})
	p.Setenv("HOME="+p.Home, "TMPDIR="+temporary, "PATH="+workPath("product")+":"+clientPath(),
		"SHELL="+cmp.Or(os.Getenv("TRELLIS_TEST_SHELL"), "/bin/bash"),
		"LANG=C.UTF-8", "TERM=dumb", "NO_COLOR=1", "npm_config_offline=true",
		"NODE_COMPILE_CACHE="+workPath("cache", "node"))
	p.writeHome(".gitconfig", "[user]\nname = tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n")
	p.Admit(client)
	p.Exec("git", "init", "--quiet")
	p.Add(archive)
	return p
}

func clientPath() string { return workPath("clients") + ":/usr/bin:/bin" }

// Admit points another client at the project's model, for a test that mixes clients.
func (p *Project) Admit(client *Client) {
	p.clients = append(p.clients, client)
	client.configure(p)
}

// Trust takes each client's trust steps, in the scratch home, for the files as
// they are now. Run does so by itself.
func (p *Project) Trust() {
	p.t.Helper()
	p.trustFiles()
	for _, client := range p.clients {
		if client.hooksByUser {
			p.Exec("trellis-gen", "init", "-g", "--platforms", client.Name)
		}
	}
}

func (p *Project) trustFiles() {
	p.t.Helper()
	for _, client := range p.clients {
		if client.trust != nil {
			client.trust(p)
		}
	}
}

// Setenv adds NAME=value settings to the environment of later commands.
func (p *Project) Setenv(settings ...string) {
	p.env = append(p.env, settings...)
	for _, setting := range settings {
		if path, ok := strings.CutPrefix(setting, "PATH="); ok {
			// Some clients use a login shell, in which the system's profile resets it.
			p.writeHome(".profile", "export PATH='"+path+"'\n")
		}
	}
}

// HideBinary takes trellis-gen off the PATH, as on a machine where it is not installed.
func (p *Project) HideBinary() { p.Setenv("PATH=" + clientPath()) }

// Add writes the files of a txtar archive. Those that start with #! are executable.
func (p *Project) Add(archive string) {
	p.t.Helper()
	for _, file := range txtar.Parse([]byte(archive)).Files {
		p.WriteFile(file.Name, string(file.Data))
	}
}

// Copy copies a tree into a folder of the project.
func (p *Project) Copy(folder string, tree fs.FS) {
	p.t.Helper()
	p.must(os.CopyFS(p.Path(folder), tree))
}

// Path returns the absolute path of a file of the project.
func (p *Project) Path(name string) string { return filepath.Join(p.Dir, name) }

// WriteFile writes a file of the project, and its folders.
func (p *Project) WriteFile(name, content string) {
	p.t.Helper()
	p.write(p.Path(name), content)
}

// ReadFile returns a file of the project, which must exist.
func (p *Project) ReadFile(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(p.Path(name))
	p.must(err)
	return string(data)
}

// Exists says whether the project has the file.
func (p *Project) Exists(name string) bool {
	_, err := os.Lstat(p.Path(name))
	return err == nil
}

func (p *Project) writeHome(name, content string) { p.write(filepath.Join(p.Home, name), content) }

func (p *Project) writeHomeJSON(name string, value any) { p.writeHome(name, encode(value)) }

func (p *Project) write(path, content string) {
	p.t.Helper()
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") {
		mode = 0o755
	}
	p.must(os.MkdirAll(filepath.Dir(path), 0o755))
	p.must(os.WriteFile(path, []byte(content), mode))
}

func (p *Project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}
