//go:build conformance && linux

package harness

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/txtar"
)

// AddPersonal writes the files of a txtar archive into the user's personal source. It first takes
// the trust steps for the last time, since they write whole files that `generate -g` adds to.
func (p *Project) AddPersonal(archive string) {
	p.t.Helper()
	p.trustFiles()
	p.clients = nil
	for _, file := range txtar.Parse([]byte(archive)).Files {
		p.writeHome(".config/trellis-gen/"+file.Name, string(file.Data))
	}
}

// TrustPersonalHooks approves the hooks in the home folder, in a client that asks for that.
func (p *Project) TrustPersonalHooks() {
	if config, err := os.ReadFile(filepath.Join(p.Home, ".codex", "config.toml")); err == nil {
		trustCodexHooks(p, string(config))
	}
}

// HomeFiles returns the text of each file in the home folder, and "" for each folder, apart from trellis-gen's own.
func (p *Project) HomeFiles() map[string]string {
	p.t.Helper()
	files, home := map[string]string{}, os.DirFS(p.Home)
	p.must(fs.WalkDir(home, ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".trellis" || name == ".config/trellis-gen" {
			return fs.SkipDir
		}
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = fs.ReadFile(home, name)
		}
		files[name] = string(data)
		return err
	}))
	return files
}
