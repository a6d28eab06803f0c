package trellisdir

import (
	"os"
	"path/filepath"
)

// PersonalSource returns the folder that holds a person's source, in the layout of .trellis/.
func PersonalSource() (string, error) {
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "trellis-gen"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".config", "trellis-gen"), err
}

// PersonalState returns the folder for what we keep of a person's source on one machine: the lock,
// policy.json and backups. It is apart from the source, which machines may share. No variable
// moves it, since a client need not pass its user's variables on to a hook.
func PersonalState() (string, error) {
	home, err := os.UserHomeDir()
	return filepath.Join(home, Name, "personal"), err
}
