package shell

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestWindowsPaths(t *testing.T) {
	const temp = "C:/Users/dev/Temp"
	isFolder := func(path string) bool { return path == "C:/" || path == "D:/" }
	for _, c := range [][3]string{
		{"D:/shop", "/c/Users/dev", "C:/Users/dev"},
		{"D:/shop", "/d", "D:/"},
		{"D:/shop", "/cygdrive/c/x", "C:/x"},
		{"D:/shop", "/mnt/d/shop", "D:/shop"},
		{"", "/d:/shop", "D:/shop"},
		{"D:/a/shop", "/a/shop/infra", "D:/a/shop/infra"},
		{"D:/shop", "/tmp/log", "D:/tmp/log"},
		{temp + "/shop", "/tmp/shop", temp + "/shop/"},
		{"D:/shop", "//server/share", "//server/share"},
		{"D:/shop", "c/x", "c/x"},
		{"", "/x/y", "/x/y"},
	} {
		if got := windowsPath(c[0], c[1], temp, isFolder); got != c[2] {
			t.Errorf("%s from %q is %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestLinesOfEitherShellOnWindows(t *testing.T) {
	dir := t.TempDir()
	for line, want := range map[string]string{
		`cmd /c "rd /s /q a"`:                  "delete a",
		`cmd //c rmdir //s //q a`:              "delete a",
		`cmd.exe /d /s /c del /f/q /a:h a b c`: "delete a, delete b, delete c",
		`cmd /c "if exist a rd /s /q a"`:       "delete a",
		`cmd /c copy /-y a b`:                  "write b",
		`xcopy /E /I a b`:                      "write b",
		`del a -ErrorAction Stop`:              "delete a",
		`Remove-Item -Recurse .\a 2>$null`:     "delete a",
		`if (Test-Path a) { Get-Content a }`:   "",
		`cat -Path a -Encoding utf8`:           "",
		`for f in a b; do rm $f; done`:         "delete a, delete b",
		`FORCE=1 rm a`:                         "delete a",
		`tee a b`:                              "write a, write b",
		`Remove-Item a; cat b c`:               "delete a",
	} {
		commands, err := ParseEither(line, dir)
		var got []string
		for _, command := range commands {
			for _, change := range command.Changes() {
				path, _ := filepath.Rel(dir, change.Path)
				got = append(got, string(change.Op)+" "+path)
			}
		}
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(got))), ", "); got != want || err != nil {
			t.Errorf("%s: %q, %v; want %q", line, got, err, want)
		}
	}
}
