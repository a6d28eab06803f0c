package main

import (
	"log"
	"os"
	"path/filepath"
)

// expand-env copies a file and fills in the environment variables that it names, with forward slashes.
func init() {
	addProgram("expand-env", func() {
		data, err := os.ReadFile(os.Args[1])
		if err == nil {
			err = os.WriteFile(os.Args[2], []byte(os.Expand(string(data), func(name string) string { return filepath.ToSlash(os.Getenv(name)) })), 0o666)
		}
		if err != nil {
			log.Fatal(err)
		}
	})
}
