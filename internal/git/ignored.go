package git

import "strings"

// Ignored returns those of some paths in dir that git's patterns ignore, as a file or as a folder,
// whether or not they exist. Outside a repository none is ignored.
func Ignored(dir string, paths []string) map[string]bool {
	ignored := map[string]bool{}
	if len(paths) == 0 {
		return ignored
	}
	var asked strings.Builder
	for _, name := range paths {
		asked.WriteString("./" + name + "\x00./" + name + "/\x00")
	}
	cmd := Command(dir, "check-ignore", "--no-index", "--stdin", "-z")
	cmd.Stdin = strings.NewReader(asked.String())
	out, _ := cmd.Output() // it fails if none is ignored
	for name := range strings.SplitSeq(string(out), "\x00") {
		ignored[strings.TrimSuffix(strings.TrimPrefix(name, "./"), "/")] = true
	}
	return ignored
}
