package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/workdir"
	"github.com/trellis-gen/trellis-gen/schemas"
)

// annotate repeats a finding as a workflow command when GitHub Actions is
// running us, so that it shows beside the line in a pull request. The runner
// reads stderr too, which leaves stdout to results.
func annotate(d schemas.Diagnostic) {
	if os.Getenv("GITHUB_ACTIONS") != "true" || d.Severity == schemas.Note {
		return
	}
	file := d.File
	if root, err := workdir.Project(); err == nil {
		if inWorkspace, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), filepath.Join(root, file)); err == nil {
			file = filepath.ToSlash(inWorkspace)
		}
	}
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	fmt.Fprintf(os.Stderr, "::%s file=%s,line=%d,col=%d::%s\n", d.Severity, property.Replace(data.Replace(file)),
		max(d.Line, 1), max(d.Col, 1), data.Replace(strings.TrimSpace(d.Message+"\n"+d.Hint)))
}
