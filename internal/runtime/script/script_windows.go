package script

import (
	"context"
	"os/exec"
	"strconv"
	"syscall"
)

// shellCommand prefers Git's sh, so that one line serves a whole team.
func shellCommand(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	if cmd.Err != nil {
		cmd = exec.CommandContext(ctx, "cmd")
		cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + line + `"`}
	}
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/t", "/f", "/pid", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd
}
