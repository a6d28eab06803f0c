//go:build conformance && linux

package harness

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// patience bounds one process. It only ends a hang, so it suits a very busy machine.
const patience = 4 * time.Minute

// Run starts a new conversation in the project's client: the user types the
// prompt, and the model takes the steps. It returns when the client has exited.
func (p *Project) Run(prompt string, steps ...*Step) *Conversation {
	p.t.Helper()
	return p.turn(prompt, false, steps)
}

// Resume is like Run, but continues the client's latest conversation.
func (p *Project) Resume(prompt string, steps ...*Step) *Conversation {
	p.t.Helper()
	return p.turn(prompt, true, steps)
}

func (p *Project) turn(prompt string, resume bool, steps []*Step) *Conversation {
	p.t.Helper()
	p.Trust()
	conversation := p.Script(p.client, steps...)
	p.mutex.Lock()
	p.running = conversation
	p.mutex.Unlock()

	argv := append([]string{p.client.Command}, p.client.launch(prompt, resume)...)
	var err error
	conversation.Output, err = p.talk(argv, func(session *pipes) error {
		if p.client.converse == nil {
			return nil
		}
		return p.client.converse(session, prompt, resume)
	})
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", strings.Join(argv, " "), err, conversation.Output)
	}
	return conversation
}

// Trellis runs trellis-gen, which must succeed, and returns its standard output.
func (p *Project) Trellis(args ...string) string {
	p.t.Helper()
	return p.Exec("trellis-gen", p.withOptIn(args)...)
}

// Exec runs a program, which must succeed, and returns its standard output.
func (p *Project) Exec(program string, args ...string) string {
	p.t.Helper()
	command := p.Command(program, args...)
	var stderr bytes.Buffer
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		p.t.Fatalf("%s %s: %v\n%s%s", program, strings.Join(args, " "), err, stdout, &stderr)
	}
	return string(stdout)
}

// Command prepares a program to run in the project's folder and environment.
// Its process group is killed if it outlasts the test or the harness's patience.
func (p *Project) Command(program string, args ...string) *exec.Cmd {
	// exec would search the PATH of the tests, which may hold the user's own clients.
	for _, folder := range filepath.SplitList(workPath("product") + ":" + clientPath()) {
		if found, err := exec.LookPath(filepath.Join(folder, program)); err == nil {
			program = found
			break
		}
	}
	if !filepath.IsAbs(program) {
		program = p.Path(program)
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	p.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, program, args...)
	command.Dir = p.Path(p.Folder)
	command.Env = append([]string{"PWD=" + command.Dir}, p.env...)
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	command.WaitDelay = 5 * time.Second
	return command
}

// pipes is a process that reads and writes a JSON value a line.
type pipes struct {
	project *Project
	in      io.Writer
	out     *bufio.Reader
}

// talk runs a program, lets dialogue use its streams, closes its input, and
// returns all that it printed.
func (p *Project) talk(argv []string, dialogue func(*pipes) error) (string, error) {
	command := p.Command(argv[0], argv[1:]...)
	var stdout, stderr bytes.Buffer
	command.Stderr = &stderr
	in, err := command.StdinPipe()
	p.must(err)
	out, err := command.StdoutPipe()
	p.must(err)
	p.must(command.Start())
	err = dialogue(&pipes{p, in, bufio.NewReader(io.TeeReader(out, &stdout))})
	_ = in.Close()
	_, _ = io.Copy(&stdout, out)
	err = errors.Join(err, command.Wait())
	return stdout.String() + stderr.String(), err
}

// send ignores a closed pipe, which the next await reports.
func (s *pipes) send(value any) { _, _ = fmt.Fprintln(s.in, encode(value)) }

// await decodes the next line that holds text.
func (s *pipes) await(text string, into any) error {
	for {
		line, err := s.out.ReadString('\n')
		if err != nil {
			return fmt.Errorf("wait for %s: %w", text, err)
		}
		if strings.Contains(line, text) {
			return json.Unmarshal([]byte(line), into)
		}
	}
}
