package journal

import (
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
)

// Added says where an entry went.
type Added struct {
	Session int
	File    string
	// Paths are what a commit of the entry should hold.
	Paths []string
}

// Add appends an entry and rebuilds the index. It begins the next file when
// the newest would pass maxLines, or when another branch has entries in it that
// this one lacks: two branches that append to one file do not merge.
func (j *Journal) Add(entry Entry, maxLines int) (Added, error) {
	unlock, err := j.lock()
	if err != nil {
		return Added{}, err
	}
	defer unlock()
	parts, err := j.parts()
	if err != nil {
		return Added{}, err
	}
	index, err := readText(j.root, j.indexFile())
	if err != nil {
		return Added{}, err
	}
	if len(parts) == 0 {
		parts = []part{j.newPart(1)}
	}
	newest := parts[len(parts)-1]
	own := sessionsIn(newest.text)
	session, lastFile, wouldConflict := lastSession(index, history(index, parts)), newest.number, false
	for _, other := range j.foreignSessions() {
		session, lastFile = max(session, other.session), max(lastFile, other.file)
		isOwn := func(s recorded) bool { return s.number == other.session }
		wouldConflict = wouldConflict || other.file == newest.number && !slices.ContainsFunc(own, isOwn)
	}
	rendered := entry.render(session+1, today())
	if wouldConflict || len(own) > 0 && countLines(newest.text+rendered) > maxLines {
		parts = append(parts, j.newPart(lastFile+1))
	}
	target := &parts[len(parts)-1]
	target.text += rendered
	added := Added{Session: session + 1, File: j.file(target.number), Paths: []string{j.Dir, attributesFile}}
	if err := writeText(j.root, added.File, target.text); err != nil {
		return Added{}, err
	}
	return added, j.writeIndex(index, parts)
}

// A foreignSession is a session in a journal file of another branch or worktree.
type foreignSession struct{ file, session int }

// foreignSessions lists the sessions in the other worktrees and in the most recent
// unmerged branches. It asks no server.
func (j *Journal) foreignSessions() []foreignSession {
	var seen []foreignSession
	for _, root := range git.InOtherWorktrees(j.root) {
		parts, _ := Open(root, j.Developer).parts() // that checkout reports its own damage
		for _, p := range parts {
			for _, s := range sessionsIn(p.text) {
				seen = append(seen, foreignSession{p.number, s.number})
			}
		}
	}
	tips, err := git.Run(j.root, "for-each-ref", "--no-merged=HEAD", "--sort=-committerdate", "--count=100",
		"--format=%(objectname)", "refs/heads", "refs/remotes")
	if err != nil || tips == "" {
		return seen
	}
	grep := []string{"grep", "--null", "--no-color", "--no-line-number", "--no-column", "-e", "^" + sessionHeading}
	search := slices.Concat(grep, strings.Fields(tips), []string{"--", ":(literal)" + j.Dir})
	matches, _ := git.Run(j.root, search...) // it fails when nothing matches
	for match := range strings.SplitSeq(matches, "\n") {
		file, line, _ := strings.Cut(match, "\x00")
		if number, _, ok := parseHeading(line); ok {
			seen = append(seen, foreignSession{numberOf(path.Base(file)), number})
		}
	}
	return seen
}
