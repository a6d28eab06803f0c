package script

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/windows"
)

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o777); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestShIsFoundBesideGit(t *testing.T) {
	top := filepath.Join(t.TempDir(), "Program Files", "Git")
	want := write(t, filepath.Join(top, "bin", "sh.exe"), "")
	for _, folder := range []string{"cmd", "bin", `mingw64\bin`} {
		t.Setenv("PATH", filepath.Dir(write(t, filepath.Join(top, folder, "git.exe"), "")))
		if got := Command(t.Context(), top, "true").Path; got != want {
			t.Errorf("with %s on the PATH, the shell is %s", folder, got)
		}
	}
}

func TestABatchFileGetsItsArgumentsAsText(t *testing.T) {
	shim := write(t, filepath.Join(t.TempDir(), "my tools", "npx.cmd"), "@echo [%*]\r\n")
	for arg, want := range map[string]string{
		"-y":                `-y`,
		"":                  `""`,
		"db?ssl=1&user=x":   `"db?ssl=1&user=x"`,
		"a|b>c^d":           `"a|b>c^d"`,
		`say "a&b"`:         `"say ""a&b"""`,
		`C:\my folder\`:     `"C:\my folder\\"`,
		"Bash(git push:*)!": `"Bash(git push:*)!"`,
	} {
		out, err := Program(shim, arg).CombinedOutput()
		if got := strings.TrimSpace(string(out)); err != nil || got != "["+want+"]" {
			t.Errorf("%q arrives as %s (%v), want [%s]", arg, got, err, want)
		}
	}
	if err := Program(shim, "two\nlines").Run(); err == nil || !strings.Contains(err.Error(), "line break") {
		t.Errorf("an argument with a line break gives %v", err)
	}
}

func TestPercentSignsStayText(t *testing.T) {
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil {
		t.Skip("wine's cmd expands the result of an expansion again")
	}
	out, err := Program(write(t, filepath.Join(t.TempDir(), "npx.cmd"), "@echo %*\r\n"), "a%40b", "%PATH%").Output()
	if got := strings.TrimSpace(string(out)); err != nil || got != `"a%40b" "%PATH%"` {
		t.Errorf("the arguments arrive as %s (%v)", got, err)
	}
}
