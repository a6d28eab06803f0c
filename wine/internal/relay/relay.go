//go:build linux || windows

// Relay stands in for Git for Windows under wine, which cannot wait for a Linux program.
// The Windows build, under a name such as git.exe, asks the Linux build to run the program
// of that name. Only wine/run starts it, in a network namespace of its own.
package main

import (
	"fmt"
	"os"
)

const address = "127.0.0.1:7070"

// A call is the first line on a connection, in JSON. The program's input follows it as it is.
type call struct {
	Program, Dir string
	Args, Env    []string
}

// An update is one JSON value of the answer. An empty one only tests the connection.
type update struct {
	Stdout, Stderr []byte
	ExitCode       *int
}

func main() {
	err := run() // which returns only if it fails
	fmt.Fprintln(os.Stderr, "relay:", err)
	os.Exit(125)
}
