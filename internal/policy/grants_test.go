package policy

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/trellis-gen/trellis-gen/internal/policy/shell"
	"github.com/trellis-gen/trellis-gen/spec"
	"pgregory.net/rapid"
)

// These tests hold allows to a plain statement of what they have always meant, so
// that nothing which the matcher learns for denies can widen them.

func joined(separator string, parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3), func(s []string) string { return strings.Join(s, separator) })
}

func TestAnAllowGrantsOnlyTheCommandAsWritten(t *testing.T) {
	programs := rapid.SampledFrom([]string{"git", "/bin/git", "git2", "rm", "python -m git"})
	args := joined(" ", "push", "'push'", "-C .", "-f", "--force", "-rf", "-fr", "./a", "a")
	scopes := joined(" ", "push", `"push"`, "-f", "-rf", "a", "*", "p*")
	dir, unquote := t.TempDir(), strings.NewReplacer(`"`, "", "'", "").Replace
	rapid.Check(t, func(t *rapid.T) {
		end := rapid.SampledFrom([]string{"", ":*", " *"}).Draw(t, "end")
		rule := spec.Tool{Name: "Bash", Scope: programs.Draw(t, "program") + " " + scopes.Draw(t, "scope") + end}
		expression := strings.ReplaceAll(regexp.QuoteMeta(unquote(rule.Command().Text)), `\*`, ".*")
		if rule.Command().Prefix {
			expression += "( .*)?"
		}
		meaning := regexp.MustCompile("^" + expression + "$")
		for range 100 {
			line := programs.Draw(t, "program") + " " + args.Draw(t, "args")
			commands, err := shell.Parse(line, dir)
			if err != nil {
				t.Fatal(err)
			}
			want := meaning.MatchString(unquote(line))
			if got := GrantsCommand([]spec.Tool{rule}, commands[0]); got != want {
				t.Fatalf("%s grants %q: %t", rule, line, got)
			}
			if want && !(&Call{Tools: []string{"Bash"}, Commands: commands}).FallsUnder(rule) {
				t.Fatalf("%s grants %q, and would not deny it", rule, line)
			}
		}
	})
}

func TestAnAllowGrantsOnlyThePathAsWritten(t *testing.T) {
	root := shell.Real(t.TempDir())
	globs := joined("/", "a", "B", "*", "**", "a*", "*.pem", "*.{pem,key}", "{a,b}", "[ab]", "?", ".")
	files := joined("/", "a", "A", "b", "ab", "a.pem", "a.key", "{a,b}", "[ab]", "a.{pem,key}", ".")
	rapid.Check(t, func(t *rapid.T) {
		start, end := rapid.SampledFrom([]string{"", "/", "./"}).Draw(t, "start"), rapid.SampledFrom([]string{"", "/"}).Draw(t, "end")
		rule := spec.Tool{Name: "Edit", Scope: start + globs.Draw(t, "glob") + end}
		glob := strings.NewReplacer("{", "[{]", "}", "[}]").Replace(strings.ToLower(rule.Path().Glob))
		for range 100 {
			file := path.Clean(rapid.OneOf(files, rapid.Just(rule.Path().Glob)).Draw(t, "file"))
			lower, absolute := strings.ToLower(file), filepath.Join(root, file)
			want := doublestar.MatchUnvalidated(glob, lower) || doublestar.MatchUnvalidated(glob+"/**", lower)
			got := Folders{Root: root}.Grants(rule, absolute)
			// The root has no name for a glob such as "?" to match, so there an allow may grant less.
			if got && !want || want && !got && file != "." {
				t.Fatalf("%s grants %q: %t", rule, file, got)
			}
			if got && !(&Call{Folders: Folders{Root: root}, Changes: []string{absolute}}).FallsUnder(rule) {
				t.Fatalf("%s grants %q, and would not deny it", rule, file)
			}
		}
	})
}
