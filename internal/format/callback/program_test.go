package callback

import (
	"slices"
	"testing"
)

func TestProgramWords(t *testing.T) {
	for command, want := range map[string][]string{
		"go tool trellis-gen":       {"go", "tool", "trellis-gen"},
		`"/opt/my tools/tg" -C .`:   {"/opt/my tools/tg", "-C", "."},
		`/opt/my\ tools/tg`:         {"/opt/my tools/tg"},
		`C:\tools\tg.exe`:           {`C:\tools\tg.exe`},
		`"C:\Program Files\tg.exe"`: {`C:\Program Files\tg.exe`},
		"~/bin/tg":                  {"sh", "-c", `~/bin/tg "$@"`, "sh"},
		`"$HOME/bin/tg"`:            {"sh", "-c", `"$HOME/bin/tg" "$@"`, "sh"},
		"A=1 tg":                    {"sh", "-c", `A=1 tg "$@"`, "sh"},
	} {
		if got := ProgramWords(command); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
		line := Launch{Argv: []string{"server", "${A}"}}
		if back, ok := UnwrapLaunch(line.Through(command)); !ok || !slices.Equal(back.Argv, line.Argv) {
			t.Errorf("%s: the server came back as %q", command, back.Argv)
		}
	}
}
