package script

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// shellCommand prefers Git's sh, so that one line serves a whole team.
func shellCommand(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, findSh(), "-c", line)
	if cmd.Err != nil {
		cmd = exec.CommandContext(ctx, "cmd")
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + line + `"`}
	}
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd
}

// findSh looks beside git too, since Git's installer puts only Git\cmd on the PATH. The sh in
// Git\bin comes first, because it adds the usual tools, such as grep, to the PATH.
func findSh() string {
	git, err := exec.LookPath("git")
	if err != nil {
		return "sh"
	}
	for _, top := range []string{"..", `..\..`} { // from Git\cmd, and from Git\mingw64\bin
		if sh, err := exec.LookPath(filepath.Join(filepath.Dir(git), top, "bin", "sh.exe")); err == nil {
			return sh
		}
	}
	return "sh"
}

// percentVariable holds a percent sign, for which cmd's command line has no escape.
const percentVariable = "TRELLIS_PERCENT"

// keepArgumentsText quotes for cmd if the program is a batch file, as npm installs them.
// Windows gives such a file's arguments to cmd, which would act on & | < > ^ and %.
func keepArgumentsText(cmd *exec.Cmd) {
	file, _ := exec.LookPath(cmd.Path) // this adds the extension; Start reports a missing program
	if extension := strings.ToLower(filepath.Ext(file)); cmd.Err != nil || extension != ".cmd" && extension != ".bat" {
		return
	}
	words := []string{batchWord(filepath.Clean(file))}
	for _, arg := range cmd.Args[1:] {
		if strings.ContainsAny(arg, "\r\n") {
			cmd.Err = fmt.Errorf("%s is a batch file, which cannot take an argument with a line break", file)
		}
		words = append(words, batchWord(arg))
	}
	cmd.Path = filepath.Join(os.Getenv("SystemRoot"), "System32", "cmd.exe")
	cmd.Env = append(os.Environ(), percentVariable+"=%")
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /v:off /s /c "` + strings.Join(words, " ") + `"`}
}

// batchWord quotes an argument so that cmd never sees its quotes end, and the program that the
// batch file starts reads it back whole.
func batchWord(arg string) string {
	if arg != "" && !strings.ContainsFunc(arg, needsQuotes) {
		return arg
	}
	parts := strings.Split(arg, `"`)
	for i, part := range parts { // backslashes count as escapes only before a quote
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return `"` + strings.ReplaceAll(strings.Join(parts, `""`), "%", "%"+percentVariable+"%") + `"`
}

func needsQuotes(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(`-_.:/\@+`, r)
}
