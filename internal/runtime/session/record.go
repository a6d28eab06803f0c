package session

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

const (
	// RecordsFolder lies in a SharedDir.
	RecordsFolder = "conversations"
	// recordLife is how long a silent conversation's record is kept.
	recordLife = 30 * 24 * time.Hour
)

// SharedDir returns the folder for the state that all worktrees of the project at root share.
// It lies in the main checkout, where a client's sandbox lets commands write, and in git's own
// folder only if the main checkout is bare or lacks the project.
func SharedDir(root string) string {
	if main := git.InMain(root); main == root || main != "" && fsx.IsFolder(filepath.Join(main, trellisdir.Name)) {
		return filepath.Join(main, trellisdir.Runtime)
	}
	checkout := git.Locate(root)
	return filepath.Join(checkout.CommonDir, "trellis-gen", strings.TrimPrefix(root, checkout.Top))
}

// A Record is what hooks have seen of a conversation. Its folders are project roots.
type Record struct {
	Key      Key       `json:"-"`
	Began    string    `json:"began"`    // where its first hook ran
	Checkout string    `json:"checkout"` // where it is now
	LastSeen time.Time `json:"-"`        // the time of the record's file
}

// Began returns the project's root in the checkout where a conversation began, or "".
func Began(root string, key Key) string { return ReadRecord(SharedDir(root), key).Began }

// ReadRecord returns a conversation's record in a SharedDir. If it has none, only Key is set.
func ReadRecord(sharedDir string, key Key) Record {
	record := Record{Key: key}
	data, info, err := fsx.ReadFileInfo(os.DirFS(sharedDir), recordFile(key), 1<<20)
	if err == nil && json.Unmarshal(data, &record) == nil {
		record.LastSeen = info.ModTime()
	}
	return record
}

// Records returns the records in a SharedDir, and removes those that have expired.
func Records(sharedDir string) []Record {
	var records []Record
	for _, key := range Recorded(sharedDir) {
		if record := ReadRecord(sharedDir, key); time.Since(record.LastSeen) < recordLife {
			records = append(records, record)
		} else {
			_ = os.Remove(filepath.Join(sharedDir, recordFile(key))) // it is left out either way
		}
	}
	return records
}

// Recorded lists the conversations that have a record in a SharedDir.
func Recorded(sharedDir string) []Key { return KeysIn(filepath.Join(sharedDir, RecordsFolder)) }

// KeysIn lists the conversations that have a KEY.json in dir.
func KeysIn(dir string) []Key {
	entries, _ := os.ReadDir(dir) // missing until the first conversation
	var keys []Key
	for _, entry := range entries {
		if key, ok := strings.CutSuffix(entry.Name(), ".json"); ok {
			keys = append(keys, Key(key))
		}
	}
	return keys
}

func recordFile(key Key) string { return RecordsFolder + "/" + string(key) + ".json" }

// noteSeen records that a conversation is at work in the project at root. A sub-agent may have
// a worktree of its own, which does not move the conversation.
func noteSeen(root string, key Key, inSubagent bool) error {
	shared := SharedDir(root)
	record, file := ReadRecord(shared, key), filepath.Join(shared, recordFile(key))
	if record.Checkout == root || record.Checkout != "" && inSubagent {
		return os.Chtimes(file, time.Time{}, time.Now())
	}
	data, err := json.Marshal(Record{Began: cmp.Or(record.Began, root), Checkout: root})
	if err != nil {
		return err
	}
	return fsx.WriteFile(file, data, 0o666)
}
