// Package launch starts an MCP server for a client that cannot expand its
// variable references. The references stay in the client's file, and are
// expanded here, on the user's machine, each time the server starts.
package launch

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/spec"
)

// A Line is a server's command line, with the variables to set for it.
type Line struct {
	Env  map[string]string
	Argv []string
}

const separator = "--"

func commandWords() []string { return []string{"runtime", "launch"} }

// Through returns the command line that has program start the server.
func (l Line) Through(program string) []string {
	words := append(ProgramWords(program), commandWords()...)
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		words = append(words, name+"="+l.Env[name])
	}
	return append(append(words, separator), l.Argv...)
}

// Unwrap undoes Through.
func Unwrap(words []string) (Line, bool) {
	i := slices.Index(words, commandWords()[0])
	if i < 1 || len(words) < i+2 || !slices.Equal(words[i:i+2], commandWords()) {
		return Line{}, false
	}
	line, err := Parse(words[i+2:])
	return line, err == nil
}

// Parse reads NAME=VALUE... -- COMMAND ARG...
func Parse(words []string) (Line, error) {
	i := slices.Index(words, separator)
	if i < 0 || i == len(words)-1 {
		return Line{}, errors.New("give the server's command after --")
	}
	line := Line{Env: map[string]string{}, Argv: words[i+1:]}
	for _, word := range words[:i] {
		name, value, ok := strings.Cut(word, "=")
		if !ok || name == "" {
			return Line{}, fmt.Errorf("%q is not NAME=VALUE", word)
		}
		line.Env[name] = value
	}
	return line, nil
}

// Run expands the references and runs the server on this process's streams.
func (l Line) Run() error {
	var unset []string
	expand := func(text string) string {
		return spec.ReplaceReferences(text, func(r spec.Reference) string {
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
		return fmt.Errorf("the MCP server %s needs these environment variables: %s", l.Argv[0], strings.Join(slices.Compact(unset), ", "))
	}
	for name, value := range env {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return become(argv)
}
