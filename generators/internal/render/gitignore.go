package render

import (
	"path"
	"slices"
	"strings"
)

const gitignoreFile = ".gitignore"

// gitignore lists the files that are wholly ours, one by one, so that a file
// which the team adds beside them is still seen by git. Shared files hold the
// team's text too, and stay tracked.
func (r *renderer) gitignore() {
	if !r.Output.Ignored {
		return
	}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")
	realFolders := map[string]string{}
	var lines []string
	for _, file := range r.Output.Files {
		if !file.Tracked {
			// git does not follow a linked folder.
			folder, name := path.Split(file.Path)
			if realFolders[folder] == "" {
				realFolders[folder] = r.Repo.Real(path.Clean(folder))
			}
			lines = append(lines, "/"+escape.Replace(path.Join(realFolders[folder], name))+"\n")
		}
	}
	if lines != nil {
		slices.Sort(lines)
		r.prepend(r.Repo.Real(gitignoreFile), strings.Join(slices.Compact(lines), ""))
	}
}
