package spec

import (
	"testing"
)

func mustRule(t *testing.T, rule string) Permission {
	t.Helper()
	p, err := ParsePermission(Deny, rule)
	if err != nil {
		t.Fatalf("%s: %v", rule, err)
	}
	return p
}

func TestMalformedPermissionsAreRefused(t *testing.T) {
	for _, rule := range []string{"", "git push", "Bash(git", "Bash()", "Bash(:*)", "Bash(a)b", "Bash(a\nb)", "Read([a)",
		"WebFetch(https://example.com)", "Bash（rm:*）", "Bash:rm", "mcp__", "mcp__wiki(search)"} {
		if p, err := ParsePermission(Allow, rule); err == nil {
			t.Errorf("%q was read as %v", rule, p)
		}
	}
}

func FuzzParsePermission(f *testing.F) {
	for _, seed := range []string{"Bash(git push:*)", "write(./a/**)", "mcp__a__*", "WebFetch(domain:a.test)", "Read(~/)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rule string) {
		p, err := ParsePermission(Deny, rule)
		if err != nil {
			return
		}
		if expanded := p.Expanded(); expanded[0] != p {
			t.Errorf("%v is not among %v", p, expanded)
		}
		if again := mustRule(t, p.String()); again.Scope != p.Scope {
			t.Errorf("%q became %v, then %v", rule, p, again)
		}
	})
}
