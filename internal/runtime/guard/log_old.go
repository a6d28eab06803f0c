package guard

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
)

// The first release kept its log among the checkout's records, and wrote whole command lines in it.

func (p *Project) logsInCheckout() (files []string) {
	for _, name := range []string{olderLogName, logName} {
		if file := p.abs(stateDir + "/" + name); fsx.Exists(file) && filepath.Dir(file) != LogDir(p.Root) {
			files = append(files, file)
		}
	}
	return files
}

// moveOldLogs brings such logs into dir. One that cannot be moved is still read where it is.
func (p *Project) moveOldLogs(dir string) {
	for _, file := range p.logsInCheckout() {
		// Hooks that run at once come to the same name, so no decision is there twice.
		log, err := p.readOldLog(file)
		if err == nil && fsx.WriteFile(filepath.Join(dir, "old-"+shortHash(string(log))+".jsonl"), log, 0o600) == nil {
			_ = os.Remove(file)
		}
	}
}

// readOldLog returns such a log, with its command lines cut down to what the log keeps today.
func (p *Project) readOldLog(file string) (log []byte, _ error) {
	data, err := os.ReadFile(file)
	outlines := map[string]string{}
	for _, d := range lastDecisions(data, 0, func(Decision) bool { return true }) {
		tool, _, _ := strings.Cut(d.Subject, " ")
		if isEdit := (spec.Tool{Name: tool}).PathTool() == "Edit"; d.Gate == "hook" && !isEdit {
			if outlines[d.Subject] == "" {
				// Its folder was not recorded. Without one, no glob is expanded either.
				commands, syntaxErr := shell.Parse(d.Subject, "")
				for i := range commands {
					commands[i].Dir = p.Root
				}
				outlines[d.Subject] = p.outlineLine(commands, syntaxErr)
			}
			d.Subject = outlines[d.Subject]
		}
		line, _ := json.Marshal(d)
		log = append(append(log, line...), '\n')
	}
	return log, err
}
