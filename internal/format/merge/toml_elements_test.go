package merge

import (
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/spec"
)

func hookTable(command string, timeout int) Entry {
	value := spec.Fields{{Key: "command", Value: command}, {Key: "timeout", Value: timeout}}
	return Entry{Path: []string{"hooks"}, Value: value, Element: true, Identity: command}
}

func TestTOMLElementsComeAndGo(t *testing.T) {
	for _, original := range []string{
		"", "model = 'a'", "model = 'a'\r\n\r\n[[hooks]]\r\ncommand = 'theirs' # why\r\n\r\n[other]\r\nx = 1\r\n",
		"[[hooks]]\ncommand = 'theirs'\n[hooks.env]\nA = '1'\n",
	} {
		content, owned := []byte(original), []Claim(nil)
		for _, want := range [][]Entry{
			{hookTable("one", 1), hookTable("two", 2)}, {hookTable("one", 1), hookTable("two", 2)},
			{hookTable("two", 3), hookTable("three", 3)}, nil,
		} {
			result, err := Apply("config.toml", TOML, content, want, owned, false)
			if err != nil || result.Conflicts != nil {
				t.Fatalf("%q: %v, %v", content, err, result.Conflicts)
			}
			content, owned = result.Content, result.Claims
			values, _ := Decode("config.toml", TOML, content)
			tables, _ := values.Get("hooks").([]any)
			if len(tables) != len(want)+strings.Count(original, "theirs") || len(Held("", TOML, content, owned)) != len(want) {
				t.Errorf("want %d tables of ours in:\n%s", len(want), content)
			}
		}
		if string(content) != original {
			t.Errorf("%q became %q", original, content)
		}
	}
}

func TestTOMLElementsLeaveWhatIsTheUsers(t *testing.T) {
	want := []Entry{hookTable("one", 1)}
	const edited = "a = 1\n\n[[hooks]]\ncommand = 'one'\ntimeout = 9\n"
	result, err := Apply("config.toml", TOML, []byte(edited), want, []Claim{want[0].Claim()}, false)
	if err != nil || len(result.Conflicts) != 1 || result.Conflicts[0].Line != 3 || string(result.Content) != edited {
		t.Errorf("an edited table gave %v, %+v", err, result)
	}
	result, err = Apply("config.toml", TOML, []byte(edited), want, nil, true)
	if err != nil || string(result.Content) != "a = 1\n\n[[hooks]]\ncommand = \"one\"\ntimeout = 1\n" {
		t.Errorf("force gave %v, %s", err, result.Content)
	}
	_, err = Apply("config.toml", TOML, []byte("a = 1\nhooks = [{command = 'theirs'}]\n"), want, nil, true)
	if err == nil || !strings.Contains(err.Error(), "config.toml:2:1: nothing can be added to hooks") {
		t.Errorf("an inline array gave %v", err)
	}
}
