package main

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
)

// run has Linux run the program that this one is named after, and exits as that does.
func run() error {
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	program := strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe")
	if err := json.NewEncoder(conn).Encode(call{program, dir, os.Args[1:], os.Environ()}); err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(conn, os.Stdin) // the program need not read it all
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	for answer := json.NewDecoder(conn); ; {
		var u update
		if err := answer.Decode(&u); err != nil {
			return err
		}
		if u.ExitCode != nil {
			os.Exit(*u.ExitCode)
		}
		if len(u.Stderr) > 0 {
			_, _ = os.Stderr.Write(u.Stderr)
		}
		if len(u.Stdout) > 0 {
			if _, err := os.Stdout.Write(u.Stdout); err != nil {
				return err
			}
		}
	}
}
