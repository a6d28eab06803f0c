// Command floor makes files and does nothing else, on all cores and with the fewest system calls.
// No program that generates those files can be much quicker. They go into the new folder "files".
//
// Its input has a line for each file, in order of path: the size, a tab and the path.
package main

import (
	"cmp"
	"io"
	"log"
	"os"
	"path"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/parallel"
)

const top = "files"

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
		name = top + "/" + name
		folder := path.Dir(name)
		if byFolder[folder] == nil {
			folders = append(folders, folder)
		}
		byFolder[folder], largest = append(byFolder[folder], file{name, size}), max(largest, size)
	}
	content, stage := make(fsx.Bytes, largest), fsx.NewStage(".", top)
	parallel.Apart(len(folders), func(i int) {
		err := stage.MakeFolder(folders[i])
		for _, f := range byFolder[folders[i]] {
			err = cmp.Or(err, stage.Write(f.path, content[:f.size], 0o666))
		}
		if err != nil {
			log.Fatal(err)
		}
	})
	if err := stage.Finish(); err != nil {
		log.Fatal(err)
	}
}
