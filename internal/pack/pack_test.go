package pack

import (
	"strings"
	"testing"
)

func TestSplitRef(t *testing.T) {
	for address, ref := range map[string]string{
		"https://git.invalid/a.git":              "",
		"https://me@git.invalid/a.git":           "",
		"https://me@git.invalid/a.git@topic/one": "topic/one",
		"git@git.invalid:team/a.git":             "",
		"git@git.invalid:team/a.git@v1":          "v1",
		"../absent@v1":                           "v1",
	} {
		if url, got := SplitRef(address); got != ref || url != strings.TrimSuffix(address, "@"+ref) {
			t.Errorf("%s: got %q and %q", address, url, got)
		}
	}
}

func TestInvisibleCharacters(t *testing.T) {
	for source, want := range map[string]int{
		"plain\ttext\n":                       0,
		"⚠\ufe0f 👩\u200d💻 1\ufe0f\u20e3":      0,
		"می\u200cخواهم":                       0,
		"a\u200db":                            1,
		"a\u202eb\x1b[8m":                     2,
		"ok\U000e0068\U000e0069":              2,
		"🙂\ufe0f\ufe0f\U000e0100\ufe01\u3164": 4,
	} {
		if got := scan(strings.NewReader(source), "").invisible; got != want {
			t.Errorf("%+q: %d, want %d", source, got, want)
		}
	}
}

func TestScanSaysWhere(t *testing.T) {
	for _, source := range []string{
		"a\né\u200b\n$CCLAUDE_PLUGIN_ROOT", "\ufeffa\r\né\u200b\r\n$CCLAUDE_PLUGIN_ROOT", "a\ré\u200b\r$CCLAUDE_PLUGIN_ROOT",
	} {
		found := scan(strings.NewReader(source), "a.md")
		if found.firstAt.Line != 2 || found.firstAt.Col != 2 || found.pluginRootAt.Line != 3 || found.pluginRootAt.Col != 3 {
			t.Errorf("%+q: %+v", source, found)
		}
		if found := scan(strings.NewReader(source+"\x00"), "a.md"); found != (oddities{}) {
			t.Errorf("%+q with a zero byte is not text, but gave %+v", source, found)
		}
	}
}

func TestNamesThatCannotBeVendoredAreRefused(t *testing.T) {
	for _, names := range [][]string{{"agents/../../a.md"}, {`agents/..\a.md`}, {"agents/a.md", "agents/A.md"}} {
		var blobs []blob
		for _, name := range names {
			blobs = append(blobs, blob{mode: "100644", path: name})
		}
		if chosen, err := choose(blobs, "p"); err == nil {
			t.Errorf("%v gave %v", names, chosen.files)
		}
	}
}
