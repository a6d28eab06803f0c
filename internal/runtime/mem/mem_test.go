package mem

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/trellis-gen/trellis-gen/platforms"
)

func writeLog(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "log.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func record(role Role, said string) string {
	quoted, _ := json.Marshal(said)
	return fmt.Sprintf(`{"type":%q,"message":{"role":%[1]q,"content":[{"type":"text","text":%s}]}}`+"\n", role, quoted)
}

func turnsOf(f format, path string) (turns []string, err error) {
	err = f.read(path, &dialogue{onToolCall: func([]byte) {}, onTurn: func(_ Role, said []byte) bool {
		turns = append(turns, string(said))
		return true
	}})
	return turns, err
}

func TestLongRecords(t *testing.T) {
	long := strings.Repeat("x", 3*bufferBytes)
	tooLong := `{"pad":"` + strings.Repeat("y", maxRecordBytes) + "\"}\n"
	path := writeLog(t, record(User, long)+tooLong+strings.TrimSpace(record(Assistant, long+"!")))
	turns, err := turnsOf(transcriptFormat{}, path)
	if !cmp.Equal(turns, []string{long, long + "!"}) {
		t.Errorf("got %d turns, want both long ones whole", len(turns))
	}
	if err == nil || !strings.Contains(err.Error(), "more than 64 MB") {
		t.Errorf("got %v, want a word on the skipped record", err)
	}
}

func TestCompressedLogsAreRead(t *testing.T) {
	home := t.TempDir()
	t.Setenv("CLIENT_HOME", home)
	header := `{"timestamp":"2026-01-02T03:04:05Z","payload":{"id":"%s","cwd":"/work"}}` + "\n"
	turn := `{"payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"about backoff"}]}}` + "\n"
	compressed := func(id string) []byte {
		zip := exec.Command("zstd")
		zip.Stdin = strings.NewReader(fmt.Sprintf(header+turn, id))
		content, err := zip.Output()
		if err != nil {
			t.Skip(err)
		}
		return content
	}
	for name, content := range map[string][]byte{
		"old.jsonl.zst":     compressed("old"),
		"both.jsonl.zst":    compressed("both"),
		"both.jsonl":        fmt.Appendf(nil, header+turn+turn, "both"),
		"damaged.jsonl.zst": []byte("not compressed at all"),
	} {
		if err := os.WriteFile(filepath.Join(home, name), content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	store, err := open([]*platforms.Platform{{Logs: platforms.Logs{Format: "rollout", HomeVariable: "CLIENT_HOME", Files: "*.jsonl"}}}, home)
	if err != nil {
		t.Fatal(err)
	}
	hits := map[string]int{}
	for _, match := range store.Search(Filter{}, ParseQuery("backoff"), false, 0) {
		hits[match.Session.ID] += match.Hits
	}
	if diff := cmp.Diff(map[string]int{"old": 1, "both": 2}, hits); diff != "" {
		t.Error(diff)
	}
	if warnings := store.Warnings(); len(warnings) != 1 || !strings.Contains(warnings[0], "damaged.jsonl.zst") {
		t.Errorf("got %q, want a word on the damaged log", warnings)
	}
}

func TestWithoutInjections(t *testing.T) {
	for prompt, want := range map[string]string{
		"a <system-reminder>x</system-reminder>b": "a b",
		`<skill name="s">x</skill>go`:             "go",
		"<command-message>m</command-message>\n<command-name>/fix</command-name>\n<command-args>it</command-args>": "/fix it",
		"why is <workflow-state> empty?": "why is <workflow-state> empty?",
		"<div>a < b</div>":               "<div>a < b</div>",
	} {
		if got := string(withoutInjections([]byte(prompt))); got != want {
			t.Errorf("%q: got %q, want %q", prompt, got, want)
		}
	}
}

// FuzzQuery holds the fast search to the plain one.
func FuzzQuery(f *testing.F) {
	f.Add("Retry with BACKOFF", "backoff retry")
	f.Add("ПРИВЕТ İİİ мир", "привет мир")
	f.Add("请用重试模式", "重试")
	f.Add("aaAAb", "aab")
	f.Add("x", "xyz")
	f.Fuzz(func(t *testing.T, said, words string) {
		// The Kelvin sign and the dotted I alone have ASCII lower cases.
		query := ParseQuery(words)
		if !utf8.ValidString(said+" "+words) || !query.needsLowering && strings.ContainsAny(said, "\u212a\u0130") {
			return
		}
		want := true
		for word := range strings.FieldsSeq(strings.ToLower(words)) {
			want = want && strings.Contains(strings.ToLower(said), word)
		}
		if got := query.matches([]byte(said)); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		if excerpt := query.around([]byte(said), 8); !utf8.ValidString(excerpt) || utf8.RuneCountInString(excerpt) > 8 {
			t.Errorf("excerpt %q is damaged or too long", excerpt)
		}
	})
}

// FuzzFormats checks that no log stops a reader, and that what an assistant
// said comes back as it was.
func FuzzFormats(f *testing.F) {
	f.Add(record(User, "a <skill>b</skill>"))
	f.Add(`{"type":"message","id":"a","parentId":"a","message":{"role":"user","content":"loop"}}`)
	f.Add(`{"payload":{"replacement_history":[{"role":"user","content":[{"type":"input_text","text":"\ud83d`)
	f.Add("tab\t\"quote\" \\ 😀")
	f.Fuzz(func(t *testing.T, content string) {
		path := writeLog(t, content)
		for _, format := range []format{transcriptFormat{}, rolloutFormat{}, treeFormat{}} {
			if _, err := turnsOf(format, path); err != nil {
				t.Error(err)
			}
		}
		if said := strings.TrimSpace(content); said != "" && utf8.ValidString(said) {
			if turns, _ := turnsOf(transcriptFormat{}, writeLog(t, record(Assistant, said))); !cmp.Equal(turns, []string{said}) {
				t.Errorf("got %q, want %q", turns, said)
			}
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	prose := strings.Repeat("The cache is rebuilt when a \"lock\" changes.\n- Keep it small\n", 25)
	output, _ := json.Marshal(strings.Repeat("\tif err != nil {\n\t\treturn fmt.Errorf(\"read: %w\", err)\n\t}\n", 200))
	talk := record(User, prose[:300]) + record(Assistant, prose)
	tools := fmt.Sprintf(`{"type":"user","message":{"role":"user","content":[{"type":"tool_result","content":%s}]}}`+"\n", output)
	for name, unit := range map[string]string{"talk": talk, "tools": talk + tools} {
		b.Run(name, func(b *testing.B) {
			log := strings.Repeat(unit, 8<<20/len(unit))
			family := []*Session{{FilePath: writeLog(b, log), format: transcriptFormat{}}}
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				if _, err := search(family, ParseQuery("backoff")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
