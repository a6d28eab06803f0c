package merge

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/spec"
	"pgregory.net/rapid"
)

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

func some[T any](t *rapid.T, choices ...T) []T {
	return slices.DeleteFunc(choices, func(T) bool { return rapid.Bool().Draw(t, "drop") })
}

// teamJSON writes a file in any layout, with containers that we also use.
func teamJSON(t *rapid.T, format Format) string {
	gap := func() string {
		if format == JSONC {
			return pick(t, "", " ", "\n", "\n  ", "\n\n\t", " // a\n  ", "/* b */", " /* c\n d */\n", "\n// e\n  ", "\n /* f */ ")
		}
		return pick(t, "", " ", "\n", "\n  ", "\n\n\t", " \n")
	}
	container := func(brackets string, items ...string) string {
		items = some(t, items...)
		for i := range items {
			items[i] = gap() + items[i] + pick(t, "", "", gap())
		}
		text := strings.Join(items, ",")
		if format == JSONC && len(items) > 0 {
			text += pick(t, "", ",")
		}
		return brackets[:1] + text + gap() + brackets[1:]
	}
	list := pick(t, container("[]", `"theirs"`, `"same"`, `{"k":1}`), `"lone"`)
	rules := pick(t, container("{}", `"*":"ask"`, `"x *" : "deny"`), `"ask"`)
	root := container("{}", `"model":"m"`, `"servers":`+container("{}", `"theirs":{}`, `"same":true`),
		`"deep":`+container("{}", `"list":`+list, `"rules":`+rules))
	return gap() + pick(t, root, root, root, "") + gap()
}

func teamTOML(t *rapid.T) string {
	lines := some(t, "#:schema s\n", "\n", "# note\n", "model = 'm' # why\n", "text = '''\n[not.a.table]\n'''\n")
	lines = append(lines, pick(t, "", "features.theirs = true\n", "\n[features] # flags\n", "[features]\n  theirs = [\n1, # one\n]\n"))
	lines = append(lines, some(t, "\n", "[servers]\nsame = true\n", "[servers.theirs]\nk = 1\n", "[[runs]]\n", "\n", "# end\n")...)
	return strings.TrimSuffix(strings.Join(lines, ""), pick(t, "", "\n"))
}

func teamFile(t *rapid.T, format Format) []byte {
	if rapid.IntRange(0, 9).Draw(t, "absent") == 9 {
		return nil
	}
	var text string
	if format == TOML {
		text = teamTOML(t)
	} else {
		text = teamJSON(t, format)
	}
	return []byte(pick(t, "", byteOrderMark) + strings.ReplaceAll(text, "\n", pick(t, "\n", "\r\n")))
}

func ourEntries(t *rapid.T, format Format) []Entry {
	text := rapid.String().Draw(t, "text")
	entries := []Entry{
		{Path: []string{"version"}, Value: 1, Companion: true},
		{Path: []string{"size"}, Value: pick(t, 1, 2)},
		{Path: []string{"features", "ours"}, Value: pick(t, true, false)},
		{Path: []string{"servers", "a"}, Value: spec.Fields{{Key: "run", Value: text}, {Key: "args", Value: []string{"x"}}, {Key: "env", Value: spec.Fields{{Key: text, Value: "v"}}}}},
		{Path: []string{"servers", "b/[\t" + text}, Value: spec.Fields{}},
		{Path: []string{"servers", "same"}, Value: true},
	}
	if format != TOML {
		first := func(key, _ string) int { return map[string]int{"*": 1, "x *": -1}[key] }
		entries = append(entries,
			Entry{Path: []string{"deep", "list"}, Value: "same", Element: true},
			Entry{Path: []string{"deep", "list"}, Value: spec.Fields{{Key: "k", Value: text}}, Element: true},
			Entry{Path: []string{"deep", "rules", "a *"}, Value: "allow", Shorthand: true, Order: first},
			Entry{Path: []string{"deep", "rules", "b *"}, Value: "deny", Shorthand: true},
		)
	}
	return some(t, entries...)
}

// A checkout is a file with its lock.
type checkout struct {
	format  Format
	content []byte
	claims  []Claim
}

type fataler interface {
	Helper()
	Fatalf(string, ...any)
}

func (c checkout) apply(t fataler, want ...Entry) checkout {
	t.Helper()
	result, err := Apply("f", c.format, c.content, want, c.claims, false)
	if err != nil || result.Conflicts != nil {
		t.Fatalf("%v %v in\n%s", err, result.Conflicts, c.content)
	}
	return checkout{c.format, result.Content, result.Claims}
}

func (c checkout) mustHold(t fataler, want []Entry) {
	t.Helper()
	values, err := Decode("f", c.format, c.content)
	if err != nil {
		t.Fatalf("%v in\n%s", err, c.content)
	}
	hash := func(value any) string {
		n, _ := nodeOf(value)
		return hashOf(n.plain())
	}
	for _, entry := range want {
		got := []any{values.Get(entry.Path...)}
		if entry.Element {
			got, _ = got[0].([]any)
		}
		if !entry.Companion && !slices.ContainsFunc(got, func(v any) bool { return hash(v) == hash(entry.Value) }) {
			t.Fatalf("%v is missing from\n%s", entry, c.content)
		}
	}
}

func TestAnyHistoryIsStableAndReversible(t *testing.T) {
	for _, format := range []Format{JSON, JSONC, TOML} {
		t.Run(string(format), rapid.MakeCheck(func(t *rapid.T) {
			original := teamFile(t, format)
			now := checkout{format: format, content: original}
			for range 3 {
				want := ourEntries(t, format)
				now = now.apply(t, want...)
				now.mustHold(t, want)
				if again := now.apply(t, want...); !reflect.DeepEqual(again, now) {
					t.Fatalf("a second run changed\n%s%v\ninto\n%s%v", now.content, now.claims, again.content, again.claims)
				}
				if fresh := (checkout{format: format, content: original}).apply(t, want...); format != TOML && !slices.Equal(fresh.claims, now.claims) {
					t.Fatalf("claims depend on history: %v, %v", fresh.claims, now.claims)
				}
			}
			if end := now.apply(t); !reflect.DeepEqual(end.content, original) || end.claims != nil {
				t.Fatalf("%q became %q, then %q with %v", original, now.content, end.content, end.claims)
			}
		}))
	}
}

func TestOurOwnFileDoesNotDependOnHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		servers := func() (want []Entry) {
			for _, name := range some(t, "a", "b", "c", "d") {
				want = append(want, Entry{Path: []string{"servers", name}, Value: spec.Fields{{Key: "n", Value: pick(t, 1, 2)}}})
			}
			return want
		}
		empty, want := checkout{format: pick(t, JSON, TOML)}, servers()
		if got, fresh := empty.apply(t, servers()...).apply(t, want...), empty.apply(t, want...); !bytes.Equal(got.content, fresh.content) {
			t.Fatalf("got\n%s\nwant\n%s", got.content, fresh.content)
		}
	})
}

func FuzzApply(f *testing.F) {
	f.Add([]byte("{\n\t// c\n\t\"s\": {\"t\": [1,],},\n}"), false)
	f.Add([]byte(byteOrderMark+"{}\r\n// end"), false)
	f.Add([]byte("# c\na = 1\n[s.t] # d\nk = [\n1]"), true)
	f.Add([]byte("s.t.k = 'v'\r\n[[u]]\r\n"), true)
	f.Fuzz(func(t *testing.T, original []byte, isTOML bool) {
		format := map[bool]Format{true: TOML, false: JSONC}[isTOML]
		want := []Entry{{Path: []string{"s", "ours"}, Value: spec.Fields{{Key: "k", Value: "v"}}}, {Path: []string{"u", "k"}, Value: 1}}
		result, err := Apply("f", format, original, want, nil, false)
		if err != nil || result.Conflicts != nil {
			return
		}
		now := checkout{format, result.Content, result.Claims}
		now.mustHold(t, want)
		if end := now.apply(t); !bytes.Equal(end.content, original) {
			t.Fatalf("%q became %q, then %q", original, now.content, end.content)
		}
	})
}

func BenchmarkApply(b *testing.B) {
	for _, n := range []int{20, 200, 2000} {
		var want []Entry
		for i := range n {
			want = append(want, Entry{Path: []string{"permissions", "deny"}, Value: fmt.Sprintf("Bash(tool%d:*)", i), Element: true})
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				checkout{format: JSON}.apply(b, want...).apply(b, want...)
			}
		})
	}
}
