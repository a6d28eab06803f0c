//go:build conformance && linux

package conformance

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"testing"
)

func TestLoopbackIsTheOnlyNetwork(t *testing.T) {
	interfaces, err := net.Interfaces()
	if err != nil {
		t.Fatal(err)
	}
	for _, found := range interfaces {
		if found.Flags&net.FlagUp != 0 && found.Flags&net.FlagLoopback == 0 {
			t.Errorf("the clients can reach the network through %s", found.Name)
		}
	}
}

func TestTmpIsNotTheMachines(t *testing.T) {
	// The process that started this one is outside the namespaces, and still has the machine's.
	own, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		t.Fatal(err)
	}
	machines, err := os.ReadFile(fmt.Sprintf("/proc/%d/mountinfo", os.Getppid()))
	if err != nil {
		t.Fatal(err)
	}
	if mount := []byte(" / /tmp "); bytes.Count(own, mount) <= bytes.Count(machines, mount) {
		t.Error("what the clients leave in /tmp stays on the machine")
	}
}
