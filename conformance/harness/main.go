//go:build conformance && linux

// Package harness drives the real clients against a scripted model. A test makes
// a Project, runs a script of Steps in it, and reads what reached the model from
// the Conversation that comes back.
package harness

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

const (
	module = "github.com/trellis-gen/trellis-gen"
	// workVariable names the folder of this run. It is set only for the
	// process inside the network namespace.
	workVariable = "TRELLIS_CONFORMANCE_WORK"
)

// Main is the suite's TestMain. It installs and builds what the tests run, which
// needs the network, and then starts the tests again where there is none.
func Main(m *testing.M) int {
	flag.Parse()
	run := prepareAndIsolate
	if os.Getenv(workVariable) != "" {
		run = func() (int, error) {
			if err := raiseLoopback(); err != nil {
				return 0, fmt.Errorf("start the loopback interface: %w", err)
			}
			if err := makeTmpPrivate(); err != nil {
				return 0, fmt.Errorf("give the tests a /tmp of their own: %w", err)
			}
			return m.Run(), nil
		}
	}
	code, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "conformance:", err)
		return 1
	}
	return code
}

func workPath(parts ...string) string {
	return filepath.Join(os.Getenv(workVariable), filepath.Join(parts...))
}

func prepareAndIsolate() (int, error) {
	work, err := os.MkdirTemp("", "conformance-")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if err := install(work); err != nil {
		return 0, err
	}
	if err := build(filepath.Join(work, "product"), module+"/cmd/trellis-gen"); err != nil {
		return 0, err
	}
	if err := build(filepath.Join(work, "clients"), module+"/conformance/mcpserver"); err != nil {
		return 0, err
	}
	return isolate(work)
}

func build(folder, program string) error {
	command := exec.Command("go", "build", "-buildvcs=false", "-o", folder+string(filepath.Separator), program)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("build %s: %w\n%s", program, err, output)
	}
	return nil
}

// isolate runs this test program again in network and mount namespaces of its own.
// The user namespace around them is what lets an ordinary user make them.
func isolate(work string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	tests := exec.Command(self, os.Args[1:]...)
	tests.Env = append(os.Environ(), workVariable+"="+work)
	tests.Stdout, tests.Stderr = os.Stdout, os.Stderr
	tests.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	err = tests.Run()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return failed.ExitCode(), nil
	}
	if err != nil {
		return 0, fmt.Errorf("the clients run only in a network namespace, which needs user namespaces to be enabled: %w", err)
	}
	return 0, nil
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(socket) }()
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}
