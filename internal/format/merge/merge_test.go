package merge

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/trellis-gen/trellis-gen/spec"
)

func wiki(command string) Entry {
	return Entry{Path: []string{"mcp", "wiki"}, Value: spec.Fields{{Key: "command", Value: command}, {Key: "args", Value: []string{"a", "<b>"}}}, Source: "mcp.yaml"}
}

func (c checkout) edit(old, replacement string) checkout {
	c.content = []byte(strings.Replace(string(c.content), old, replacement, 1))
	return c
}

func (c checkout) mustBe(t *testing.T, want string) {
	t.Helper()
	if string(c.content) != want {
		t.Errorf("got\n%s\nwant\n%s", c.content, want)
	}
}

func TestEntriesTakeTheLayoutOfTheFile(t *testing.T) {
	for _, c := range []struct {
		format        Format
		before, after string
	}{
		{JSON, "", "{\n  \"mcp\": {\n    \"wiki\": {\n      \"command\": \"w\",\n      \"args\": [\"a\", \"<b>\"]\n    }\n  }\n}\n"},
		{JSON, `{"a": 1}`, `{"a": 1, "mcp": {"wiki": {"command": "w", "args": ["a", "<b>"]}}}`},
		{JSONC, "{\r\n\t\"mcp\": {\r\n\t\t\"x\": 1 // \"wiki\": 2\r\n\t},\r\n}",
			"{\r\n\t\"mcp\": {\r\n\t\t\"x\": 1, // \"wiki\": 2\r\n\t\t\"wiki\": {\r\n\t\t\t\"command\": \"w\",\r\n\t\t\t\"args\": [\"a\", \"<b>\"]\r\n\t\t}\r\n\t},\r\n}"},
		{TOML, "[mcp.x] # keep\nk = 1\n", "[mcp.x] # keep\nk = 1\n\n[mcp.wiki]\ncommand = \"w\"\nargs = [\"a\", \"<b>\"]\n"},
	} {
		checkout{format: c.format, content: []byte(c.before)}.apply(t, wiki("w")).mustBe(t, c.after)
	}
}

func TestATeamsListIsFoldedWhileOurElementsMakeItTooLong(t *testing.T) {
	long := strings.Repeat("x", 61)
	deny := func(rule string) Entry { return Entry{Path: []string{"deny"}, Element: true, Value: rule} }
	const theirs = "{\n  \"deny\": [\"a\"]\n}\n"
	file := checkout{format: JSON, content: []byte(theirs)}.apply(t, deny(long))
	file.mustBe(t, "{\n  \"deny\": [\"a\", \""+long+"\"]\n}\n")
	file = file.apply(t, deny(long), deny("b"))
	file.mustBe(t, "{\n  \"deny\": [\n    \"a\",\n    \""+long+"\",\n    \"b\"\n  ]\n}\n")
	file.apply(t, deny("b")).mustBe(t, "{\n  \"deny\": [\"a\", \"b\"]\n}\n")
	file.apply(t).mustBe(t, theirs)
}

func TestConflicts(t *testing.T) {
	hook := Entry{Path: []string{"hooks"}, Element: true, Value: spec.Fields{{Key: "run", Value: "gate"}, {Key: "timeout", Value: 20}}, Identity: "gate"}
	for name, c := range map[string]struct {
		file checkout
		want Entry
		line int
	}{
		"edited member":  {checkout{format: JSON}.apply(t, wiki("w")).edit(`"w"`, `"mine"`), wiki("w"), 3},
		"edited section": {checkout{format: TOML}.apply(t, wiki("w")).edit("args", "more = 1\nargs"), wiki("w"), 1},
		"edited element": {checkout{format: JSON}.apply(t, hook).edit("20", "5"), hook, 3},
		"added comment":  {checkout{format: JSONC}.apply(t, wiki("w")).edit(`"w",`, `"w", // why`), wiki("v"), 3},
		"foreign member": {checkout{format: JSON, content: []byte("{\"mcp\":\n{\"wiki\": {}}}")}, wiki("w"), 2},
		"foreign key":    {checkout{format: TOML, content: []byte("\nmcp.wiki.url = 'u'\n")}, wiki("w"), 2},
		"shorthand":      {checkout{format: JSON, content: []byte(`{"bash": "allow"}`)}, Entry{Path: []string{"bash", "*"}, Value: "deny", Shorthand: true}, 1},
		"wrong type":     {checkout{format: JSON, content: []byte(`{"mcp": []}`)}, wiki("w"), 1},
	} {
		for _, force := range []bool{false, true} {
			result, err := Apply("f", c.file.format, c.file.content, []Entry{c.want}, c.file.claims, force)
			if err != nil || len(result.Conflicts) != 1 || result.Conflicts[0].Line != c.line || result.Conflicts[0].Edited != (c.file.claims != nil) {
				t.Fatalf("%s: %v %+v", name, err, result.Conflicts)
			}
			after := checkout{c.file.format, result.Content, result.Claims}
			if force {
				after.apply(t, c.want).mustHold(t, []Entry{c.want})
			} else {
				after.mustBe(t, string(c.file.content))
			}
		}
	}
}

func TestOwnership(t *testing.T) {
	ours := checkout{format: JSON}.apply(t, wiki("w"))
	t.Run("a formatter is no hand edit", func(t *testing.T) {
		formatted := checkout{JSON, []byte(`{"mcp":{"wiki":{"args":["a","\u003cb>"],"command":"w"}}}`), ours.claims}
		formatted.apply(t, wiki("w")).mustBe(t, string(formatted.content))
		formatted.apply(t).mustBe(t, "")
	})
	t.Run("any listed hash is ours", func(t *testing.T) {
		union := checkout{JSON, ours.content, slices.Concat(ours.apply(t, wiki("v")).claims, ours.claims)}
		if got, want := union.apply(t, wiki("u")), ours.apply(t, wiki("u")); !slices.Equal(got.claims, want.claims) {
			t.Errorf("got %v, want %v", got.claims, want.claims)
		}
	})
	t.Run("an edited entry outlives its source", func(t *testing.T) {
		edited := ours.edit(`"w"`, `"mine"`)
		edited.apply(t).mustBe(t, string(edited.content))
	})
	t.Run("a companion stays with the team's additions", func(t *testing.T) {
		version := Entry{Path: []string{"version"}, Value: 1, Companion: true}
		checkout{format: JSON}.apply(t, version).mustBe(t, "")
		checkout{format: JSON}.apply(t, version, wiki("w")).edit("1,", "1,\n  \"x\": 2,").apply(t).mustBe(t, "{\n  \"version\": 1,\n  \"x\": 2\n}\n")
	})
	t.Run("a default yields", func(t *testing.T) {
		const team = `{"a": 2, "b": ["x"]}`
		checkout{format: JSON, content: []byte(team)}.apply(t, Entry{Path: []string{"a"}, Value: 1, Default: true},
			Entry{Path: []string{"b"}, Value: "y", Element: true, Default: true}).mustBe(t, team)
	})
}

func TestOrderIsRestored(t *testing.T) {
	rank := map[string]int{"allow": 1, "deny": 2}
	rule := func(key, effect string) Entry {
		return Entry{Path: []string{key}, Value: effect, Order: func(_, other string) int { return cmp.Compare(rank[effect], rank[other]) }}
	}
	want := []Entry{rule("a", "allow"), rule("d", "deny")}
	merged := checkout{format: JSON, content: []byte(`{"x": "deny"}`)}.apply(t, want...)
	merged.mustBe(t, `{"a": "allow", "x": "deny", "d": "deny"}`)
	merged.edit("}", `, "y": "allow"}`).apply(t, want...).mustBe(t, `{"a": "allow", "x": "deny", "y": "allow", "d": "deny"}`)
}

func TestABrokenFileIsAnErrorWithItsLine(t *testing.T) {
	for _, c := range []struct {
		format     Format
		text, want string
	}{
		{JSON, "{\n<<<<<<< ours\n}", "f:2:1: the file holds an unresolved git conflict"},
		{TOML, "a = 1\n<<<<<<< ours\n", "f:2:1: the file holds an unresolved git conflict"},
		{JSON, "{\n // note\n}", "f:2:2: invalid JSON: this file cannot hold a comment"},
		{JSONC, "{\n\"a\": 1\n\"b\": 2}", "f:3:1: invalid JSON"},
		{JSON, "\n[]", "f:2:1: the file must hold one JSON object"},
		{JSON, "\xff\xfe{\x00}\x00", "f:1:1: this is not UTF-8"},
		{JSON, strings.Repeat("[", 1<<20), "f:1:1: the file has more than the limit"},
		{TOML, "a = 1\n\na = 2\n", "f:3:"},
		{TOML, "\nmcp = { x = 1 }\n", "f:2:1: mcp.wiki cannot be added to an inline table"},
	} {
		_, err := Apply("f", c.format, []byte(c.text), []Entry{wiki("w")}, nil, true)
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.30q: got %v, want %s", c.text, err, c.want)
		}
	}
}
