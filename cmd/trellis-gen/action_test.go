package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"gopkg.in/yaml.v3"
)

// TestAction runs the GitHub action's own lines. A script finds each step as steps/NAME.
func TestAction(t *testing.T) {
	var action struct {
		Runs struct{ Steps []struct{ Name, Run string } }
	}
	source, err := os.ReadFile("../../action.yml")
	if err == nil {
		err = yaml.Unmarshal(source, &action)
	}
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/action",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus},
		Setup: func(env *testscript.Env) error {
			for _, step := range action.Runs.Steps {
				if step.Run == "" {
					continue
				}
				if err := fsx.WriteNew(filepath.Join(env.WorkDir, "steps", step.Name), []byte(step.Run), 0o666); err != nil {
					return err
				}
			}
			return isolate(env)
		},
	})
}
