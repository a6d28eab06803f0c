package callback

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Launch is a server's command line, with the variables to set for it.
type Launch struct {
	Env  map[string]string
	Argv []string
}

const separator = "--"

func commandWords() []string { return []string{"runtime", "launch"} }

// Through returns the command line that has program start the server.
func (l Launch) Through(program string) []string {
	words := append(ProgramWords(program), commandWords()...)
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		words = append(words, name+"="+l.Env[name])
	}
	return append(append(words, separator), l.Argv...)
}

// UnwrapLaunch undoes Through.
func UnwrapLaunch(words []string) (Launch, bool) {
	i := slices.Index(words, commandWords()[0])
	if i < 1 || len(words) < i+2 || !slices.Equal(words[i:i+2], commandWords()) {
		return Launch{}, false
	}
	line, err := ParseLaunch(words[i+2:])
	return line, err == nil
}

// ParseLaunch reads NAME=VALUE... -- COMMAND ARG...
func ParseLaunch(words []string) (Launch, error) {
	i := slices.Index(words, separator)
	if i < 0 || i == len(words)-1 {
		return Launch{}, errors.New("give the server's command after --")
	}
	line := Launch{Env: map[string]string{}, Argv: words[i+1:]}
	for _, word := range words[:i] {
		name, value, ok := strings.Cut(word, "=")
		if !ok || name == "" {
			return Launch{}, fmt.Errorf("%q is not NAME=VALUE", word)
		}
		line.Env[name] = value
	}
	return line, nil
}
