// Command floor makes files and does nothing else, on all cores and with the fewest system calls.
// No program that generates those files can be much quicker.
//
// Its input has a line for each file, in order of path: the size, a tab and the path.
package main

import (
	"cmp"
	"io"
	"log"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/trellis-gen/trellis-gen/internal/parallel"
)

type file struct {
	path string
	size int
}

func main() {
	input, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	var folders []string
	byFolder, largest := map[string][]file{}, 0
	for line := range strings.Lines(string(input)) {
		digits, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		size, _ := strconv.Atoi(digits)
		folder := path.Dir(name)
		if byFolder[folder] == nil {
			folders = append(folders, folder)
		}
		byFolder[folder], largest = append(byFolder[folder], file{name, size}), max(largest, size)
	}
	content := slices.Repeat([]byte("x"), largest)
	parallel.Apart(len(folders), func(i int) {
		if err := fill(folders[i], byFolder[folders[i]], content); err != nil {
			log.Fatal(err)
		}
	})
}

func fill(folder string, files []file, content []byte) error {
	if os.Mkdir(folder, 0o777) != nil {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
	}
	for _, f := range files {
		fd, err := syscall.Open(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		_, err = syscall.Write(fd, content[:f.size])
		if err = cmp.Or(err, syscall.Close(fd)); err != nil {
			return err
		}
	}
	return nil
}
