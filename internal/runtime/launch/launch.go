// Package launch starts an MCP server for a client that cannot expand its
// variable references. The references stay in the client's file, and are
// expanded here, on the user's machine, each time the server starts.
package launch

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/callback"
	"github.com/trellis-gen/trellis-gen/internal/source/envref"
)

// Run expands the references and runs the server on this process's streams.
func Run(l callback.Launch) error {
	var unset []string
	expand := func(text string) string {
		return envref.Replace(text, func(r envref.Reference) string {
			value, set := os.LookupEnv(r.Name)
			if value == "" && r.HasDefault {
				return r.Default
			}
			if !set {
				unset = append(unset, r.Name)
			}
			return value
		})
	}
	argv, env := make([]string, len(l.Argv)), make(map[string]string, len(l.Env))
	for i, word := range l.Argv {
		argv[i] = expand(word)
	}
	for name, value := range l.Env {
		env[name] = expand(value)
	}
	if unset != nil {
		slices.Sort(unset)
		return fmt.Errorf("the MCP server %s needs these environment variables: %s",
			l.Argv[0], strings.Join(slices.Compact(unset), ", "))
	}
	for name, value := range env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return become(argv)
}
