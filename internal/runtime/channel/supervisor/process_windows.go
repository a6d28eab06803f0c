package supervisor

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// detached gives a process a hidden console of its own, which its descendants share.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}

func groupLeader() *syscall.SysProcAttr   { return nil }
func boundToParent() *syscall.SysProcAttr { return nil }

// adoptOrphans puts us in a job whose members all die when we do.
func adoptOrphans() error {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	address, size := unsafe.Pointer(&limits), uint32(unsafe.Sizeof(limits))
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(address), size)
	if err != nil {
		return err
	}
	return windows.AssignProcessToJobObject(job, windows.CurrentProcess())
}

// killDescendants does nothing: the job that adoptOrphans made kills them when we exit.
func killDescendants(int) {}

func terminate(process *os.Process) error { return process.Kill() }

func awaitChild(child *os.Process) { _, _ = child.Wait() }

func deathSignal(*os.ProcessState) string { return "" }
