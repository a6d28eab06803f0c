package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

func run() error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		go answer(conn)
	}
}

// answer runs one call, and ends its processes if the caller goes away.
func answer(conn net.Conn) {
	defer conn.Close()
	input := bufio.NewReader(conn)
	var c call
	if line, err := input.ReadBytes('\n'); err != nil || json.Unmarshal(line, &c) != nil {
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	var sending sync.Mutex
	send := func(u update) {
		sending.Lock()
		defer sending.Unlock()
		if json.NewEncoder(conn).Encode(u) != nil {
			stop()
		}
	}
	go func() {
		for ; ctx.Err() == nil; send(update{}) {
			time.Sleep(100 * time.Millisecond)
		}
	}()

	cmd := c.command(ctx)
	markScripts(cmd.Dir)
	cmd.Stdout = writer(func(data []byte) { send(update{Stdout: c.asOnWindows(data)}) })
	cmd.Stderr = writer(func(data []byte) { send(update{Stderr: data}) })
	stdin, _ := cmd.StdinPipe() // Run reports the same trouble
	inputEnded := make(chan struct{})
	go func() {
		c.feed(stdin, input)
		stdin.Close()
		_, _ = io.Copy(io.Discard, input)
		close(inputEnded)
	}()
	if err := cmd.Run(); cmd.ProcessState == nil {
		send(update{Stderr: []byte("relay: " + err.Error() + "\n")})
	}
	send(update{ExitCode: new(cmd.ProcessState.ExitCode())})
	<-inputEnded // closing with unread input would discard the answer
}

// feed passes the input on. Some git commands read quoted paths from it.
func (c call) feed(stdin io.Writer, input *bufio.Reader) {
	if !slices.Contains(c.Args, "--stdin-paths") {
		_, _ = io.Copy(stdin, input) // the program need not read it all
		return
	}
	paths, _ := io.ReadAll(input)
	_, _ = io.WriteString(stdin, strings.NewReplacer(`"Z:`, `"`, `\\`, "/").Replace(string(paths)))
}

type writer func([]byte)

func (w writer) Write(data []byte) (int, error) {
	w(data)
	return len(data), nil
}

func (c call) command(ctx context.Context) *exec.Cmd {
	cmd := exec.CommandContext(ctx, c.Program)
	cmd.Dir = asOnLinux(c.Dir)
	for _, arg := range c.Args {
		cmd.Args = append(cmd.Args, asOnLinux(arg))
	}
	cmd.Env = []string{"TMPDIR=" + os.TempDir()}
	var path []string
	for _, variable := range c.Env {
		cmd.Env = append(cmd.Env, asOnLinux(variable))
		if name, folders, _ := strings.Cut(variable, "="); strings.EqualFold(name, "PATH") {
			path = slices.DeleteFunc(strings.Split(folders, ";"), func(folder string) bool { return !drive.MatchString(folder) })
		}
	}
	for i := range path {
		path[i] = asOnLinux(path[i])
	}
	cmd.Env = append(cmd.Env, "PATH="+strings.Join(append(path, os.Getenv("PATH")), ":"))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 2 * time.Second
	return cmd
}

var (
	// A path is a whole argument or a setting's whole value, or else a word in a shell line.
	windowsPath = regexp.MustCompile(`^(\S*=)?[Zz]:[\\/].*|/?\b[Zz]:[\\/][^\s"']*`)
	drive       = regexp.MustCompile(`/?\b[Zz]:`)
	nullDevice  = regexp.MustCompile(`(^|=)NUL$`)
	linuxPath   = regexp.MustCompile(`(?m)^(worktree )?/`)
)

func asOnLinux(word string) string {
	return windowsPath.ReplaceAllStringFunc(nullDevice.ReplaceAllString(word, "$1/dev/null"), func(path string) string {
		return strings.ReplaceAll(drive.ReplaceAllString(path, ""), `\`, "/")
	})
}

// asOnWindows gives the absolute paths that git prints their drive.
func (c call) asOnWindows(output []byte) []byte {
	if c.Program != "git" || !slices.Contains(c.Args, "rev-parse") && !slices.Contains(c.Args, "worktree") {
		return output
	}
	return linuxPath.ReplaceAll(output, []byte("${1}Z:/"))
}
