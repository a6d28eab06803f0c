package git

import "fmt"

// Oldest is the earliest release of git 2 that we work with.
const Oldest = 30

// Require returns an error if git is older than release 2.minor. It is silent about a git that
// does not run, since the next command reports that.
func Require(minor int) error {
	var haveMajor, haveMinor int
	out, _ := Run("", "version")
	if _, err := fmt.Sscanf(out, "git version %d.%d", &haveMajor, &haveMinor); err != nil {
		return nil
	}
	if haveMajor > 2 || haveMajor == 2 && haveMinor >= minor {
		return nil
	}
	return fmt.Errorf("this needs git 2.%d or later, and yours is %d.%d", minor, haveMajor, haveMinor)
}
