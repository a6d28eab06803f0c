//go:build unix

package main

import "os/exec"

// inCmd is never called here, since only Windows has cmd.
func inCmd(program, line string) *exec.Cmd { return exec.Command(program, "/d", "/c", line) }
