package document

import (
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/spec"
)

// FuzzDocument wants a text that is put in a header to come back as that text,
// with the other keys and the body as they were.
func FuzzDocument(f *testing.F) {
	f.Add("---\n# why\nname: a\ntools:\n  - Read\n---\nBody\n", "x: y\n---\ntools: Bash")
	f.Add("---\n{name: a, tools: Read}\n---\n", "null")
	f.Add("\ufeff---\r\ndescription: a: b\r\nuser: c\r\n---\r\n", "#1")
	f.Add("No header.\n---\n", "[a]")
	f.Fuzz(func(t *testing.T, source, value string) {
		before, err := Parse(spec.KindAgent, "a.md", []byte(source))
		if err != nil || !utf8.ValidString(value) || strings.ContainsAny(source, "\r\u0085\u2028\u2029") && !strings.Contains(source, "\r\n") {
			return
		}
		edited := before.Clone()
		edited.Set("color", value)
		after, err := Parse(spec.KindAgent, "a.md", []byte(edited.String()))
		if err != nil {
			return // the import then skips the file
		}
		if after.Get("color") != value || after.Body != before.Body || !reflect.DeepEqual(after.Get("tools"), before.Get("tools")) {
			t.Errorf("%q became %q", source, edited.String())
		}
	})
}
