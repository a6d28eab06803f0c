package render

import (
	"path"
	"slices"
	"strings"
)

// maxIgnoredByName is the most files of one folder that .gitignore names. Git
// tries every line on every file, so a line for each of thousands takes seconds.
const maxIgnoredByName = 50

// gitignore lists the files that are wholly ours. Few are named one by one, so
// that git still sees a file which the team adds beside them; a client's folder
// with many is ignored whole. Shared files hold the team's text, and stay tracked.
func (r *renderer) gitignore() {
	if !r.Output.Ignored {
		return
	}
	byFolder, holdsTracked := map[string][]string{}, map[string]bool{}
	for _, file := range r.Output.Files {
		if folder := clientFolder(file.Path); file.Tracked {
			holdsTracked[folder] = true
		} else {
			byFolder[folder] = append(byFolder[folder], file.Path)
		}
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	var lines []string
	for folder, files := range byFolder { // git does not follow a linked folder, so each is resolved
		if folder != "" && !holdsTracked[folder] && len(files) > maxIgnoredByName {
			lines = append(lines, "/"+escape.Replace(r.Repo.Real(folder))+"/\n")
			continue
		}
		for _, file := range files {
			lines = append(lines, "/"+escape.Replace(path.Join(r.Repo.Real(path.Dir(file)), path.Base(file)))+"\n")
		}
	}
	if lines != nil {
		slices.Sort(lines)
		r.prepend(r.Repo.Real(".gitignore"), strings.Join(slices.Compact(lines), ""))
	}
}

// clientFolder returns the folder such as .claude/agents that a file is in, or "".
func clientFolder(file string) string {
	parts := strings.SplitN(file, "/", 3)
	if len(parts) < 3 || file[0] != '.' {
		return ""
	}
	return parts[0] + "/" + parts[1]
}
