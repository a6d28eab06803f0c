package fsx

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// An Owner is a file's user and group. A nil one leaves them to the system.
type Owner struct{ user, group int }

// handingOver is held between making a folder and giving it away, so that nothing made inside
// it meanwhile takes after its first owner.
var handingOver sync.RWMutex

// OwnerFor returns who should own a new file in dir. What root makes in a user's folder, as
// in a container, goes to that user, who could not change it otherwise.
func OwnerFor(dir string) *Owner {
	if os.Geteuid() != 0 {
		return nil
	}
	handingOver.RLock()
	defer handingOver.RUnlock()
	if info, err := os.Stat(dir); err == nil && isAnothers(info) {
		return OwnerOf(info)
	}
	return nil
}

func isAnothers(info fs.FileInfo) bool {
	owner := OwnerOf(info)
	return owner != nil && owner.user != os.Geteuid()
}

// give hands over a file that we made, and reports whether that was allowed.
func (o *Owner) give(file *os.File) bool {
	if o == nil || file.Chown(o.user, o.group) == nil {
		return true
	}
	_ = file.Chown(-1, o.group) // a member of the group may still keep that
	return o.user == os.Geteuid()
}

// MkdirAll makes a folder and its missing parents, without shutting out those whose folder
// it lies in. Root gives it to the owner of its parent. In a folder that another user shares
// with us, it is shared in the same way, whatever the umask.
func MkdirAll(dir string) error {
	parent := filepath.Dir(dir)
	if IsFolder(dir) || parent == dir {
		return nil
	}
	if err := MkdirAll(parent); err != nil {
		return err
	}
	owner, shared := OwnerFor(parent), sharedWithUs(parent)
	if owner != nil || shared != nil {
		handingOver.Lock()
		defer handingOver.Unlock()
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		if IsFolder(dir) { // another process was first
			return nil
		}
		return err
	}
	// Some disks know neither owners nor modes, and there nobody is shut out.
	if owner != nil {
		_ = os.Lchown(dir, owner.user, owner.group)
	} else if shared != nil {
		_ = os.Lchown(dir, -1, OwnerOf(shared).group)
		_ = os.Chmod(dir, shared.Mode())
	}
	return nil
}

// sharedWithUs returns the folder of another user's, at or above dir, from which all the way
// down to dir is open to writing by a group. A public folder such as /tmp is none.
func sharedWithUs(dir string) fs.FileInfo {
	handingOver.RLock()
	defer handingOver.RUnlock()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		info, err := os.Stat(dir)
		if err != nil || OwnerOf(info) == nil || info.Mode()&0o020 == 0 || info.Mode()&fs.ModeSticky != 0 {
			break
		}
		if isAnothers(info) {
			return info
		}
	}
	return nil
}
