package match

import (
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
)

func FuzzCommandPattern(f *testing.F) {
	f.Add("git push --force", "git -C a push -uf")
	f.Add(`psql * "*DROP TABLE*"`, "psql -c x")
	f.Fuzz(func(t *testing.T, pattern, line string) {
		commands, _ := shell.Parse(line, "")
		for _, command := range commands {
			spellings := SpellingsOf(command)
			if (Command{Text: pattern, Prefix: true}).MatchesAnySpelling(spellings) && !(Command{Text: "*"}).MatchesAnySpelling(spellings) {
				t.Errorf("%q matches %q, and * does not", pattern, line)
			}
		}
		if !Wildcard("*"+pattern+"*", line+pattern) {
			t.Errorf("%q is not found in itself", pattern)
		}
	})
}
