package view

import (
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

func TestWrap(t *testing.T) {
	for typed, want := range map[string]string{
		"fits as is\n\nnext\n": "fits as is\n\nnext\n",
		"one two three four":   "one two\nthree four",
		"  unbreakable-word":   "  unbreaka\nble-word",
		"a 请审查这个设计":            "a 请审查这\n个设计",
	} {
		if got := wrap(typed, 10); got != want {
			t.Errorf("wrap(%q) = %q, want %q", typed, got, want)
		}
	}
}

func TestGistOfAToolCall(t *testing.T) {
	for input, want := range map[string]string{
		`{"command":"go test","description":"Test"}`: "go test",
		`{"pattern":"TODO","path":"docs"}`:           "TODO docs",
		`{"todos":[]}`:                               `{"todos":[]}`,
		`{"file_path":"a.go","content":"cut sho…`:    "a.go",
		"make all": "make all",
	} {
		if got := (eventlog.Call{Input: input}).Subject(); got != want {
			t.Errorf("the subject of %q = %q, want %q", input, got, want)
		}
	}
}
