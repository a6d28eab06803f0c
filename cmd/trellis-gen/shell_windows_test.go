package main

import (
	"os/exec"
	"syscall"
)

// inCmd hands cmd a line as clients do: whole, with nothing escaped.
func inCmd(program, line string) *exec.Cmd {
	cmd := exec.Command(program)
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd /d /s /c "` + line + `"`}
	return cmd
}
