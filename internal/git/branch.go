package git

// Branch returns the branch that is checked out in dir, or "".
func Branch(dir string) string {
	name, _ := Run(dir, "branch", "--show-current") // outside a repository there is none
	return name
}

// HasBranch reports whether a local branch exists.
func HasBranch(dir, name string) bool {
	_, err := Run(dir, "show-ref", "--verify", "--quiet", "refs/heads/"+name)
	return err == nil
}

// Subject returns the first line of a commit's message, or "".
func Subject(dir, commit string) string {
	subject, _ := Run(dir, "log", "-1", "--no-show-signature", "--format=%s", "--end-of-options", commit+"^{commit}", "--")
	return subject
}

// Head returns the hash of the commit that is checked out in dir, or "".
func Head(dir string) string {
	hash, _ := Run(dir, "rev-parse", "--verify", "--quiet", "HEAD") // a new repository has none
	return hash
}

// MergeBase returns the last commit that two checkouts of a repository share, or "".
func MergeBase(dir, otherDir string) string {
	hash, _ := Run(dir, "merge-base", "HEAD", Head(otherDir))
	return hash
}

// FileAt returns what a file, named from dir, held in a commit, less the last line end.
// It starts no program and fetches nothing, so a hook may call it.
func FileAt(dir, commit, file string) (string, error) {
	return Run(dir, "-c", "protocol.allow=never", "cat-file", "blob", commit+":./"+file)
}

// Contains reports whether ancestor is a commit, or lies in its history.
func Contains(dir, commit, ancestor string) bool {
	_, err := Run(dir, "merge-base", "--is-ancestor", ancestor, commit)
	return err == nil
}
