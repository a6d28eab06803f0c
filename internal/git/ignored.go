package git

import (
	"os"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
)

// Ignored returns those of some paths in dir that git's patterns ignore, as a file or as a folder,
// whether or not they exist. Outside a repository none is ignored.
func Ignored(dir string, paths []string) map[string]bool {
	var asked strings.Builder
	for _, name := range paths {
		asked.WriteString("./" + name + "\x00./" + name + "/\x00")
	}
	return checkIgnore(dir, asked.String(), "--no-index")
}

// IgnoredIn returns the names of the files directly in dir that git ignores and does not track.
func IgnoredIn(dir string) map[string]bool {
	if fsx.WorkTreeTop(dir) == "" {
		return nil
	}
	entries, _ := os.ReadDir(dir) // a folder that cannot be read has nothing to ask about
	var asked strings.Builder
	for _, entry := range entries {
		if !entry.IsDir() {
			asked.WriteString("./" + entry.Name() + "\x00")
		}
	}
	return checkIgnore(dir, asked.String())
}

func checkIgnore(dir, asked string, options ...string) map[string]bool {
	ignored := map[string]bool{}
	if asked == "" {
		return ignored
	}
	cmd := Command(dir, append([]string{"check-ignore", "--stdin", "-z"}, options...)...)
	cmd.Stdin = strings.NewReader(asked)
	out, _ := cmd.Output() // it fails if none is ignored
	for name := range strings.SplitSeq(string(out), "\x00") {
		ignored[strings.TrimSuffix(strings.TrimPrefix(name, "./"), "/")] = true
	}
	return ignored
}
