package text

import (
	"os/exec"
	"testing"
)

func TestReplaceInShellKeepsTheTextWhateverTheQuotes(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("it needs sh")
	}
	const folder = "/home/o'neil/my $files \"`x`\" \\"
	line := ReplaceInShell(`printf '%s|' DIR/a "it's DIR/b" 'DIR/"c' \"DIR`, "DIR", folder)
	got, err := exec.Command(sh, "-c", line).Output()
	if want := folder + "/a|it's " + folder + "/b|" + folder + `/"c|"` + folder + "|"; string(got) != want || err != nil {
		t.Errorf("%s printed %s (%v), want %s", line, got, err, want)
	}
}
