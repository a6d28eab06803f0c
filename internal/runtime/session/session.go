// Package session tells conversations apart, so that a hook and a shell command of one
// conversation arrive at the same key.
//
// A hook reads the conversation's id from its payload. A command reads it from a variable that
// the client sets in its shell. Some clients set none. For those, the hook that runs just
// before the command writes a "ticket": a small file with the key and the command's words,
// which the command finds and deletes.
package session

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/platforms"
)

// A Key names a conversation, and is safe as a file name.
type Key string

// Terminal is the key of everything that runs outside a known conversation.
const Terminal Key = "terminal"

// Variable is the environment variable that sets the key, whatever the client says.
const Variable = "TRELLIS_CONTEXT_ID"

const maxKeyLength = 160

// Platform is the client that the key begins with.
func (k Key) Platform() string {
	platform, _, _ := strings.Cut(string(k), "_")
	return platform
}

// ForHook returns the key of the conversation that a payload calls id.
func ForHook(platform, id string) Key {
	if key := override(); key != "" {
		return key
	}
	if id = strings.TrimSpace(id); id == "" {
		return Terminal
	}
	return keyOf(platform, id)
}

// ForCommand returns the key of the conversation that is running this program
// with args, in the project at root. It uses up a ticket, so call it once.
func ForCommand(root string, args []string) Key {
	if key := override(); key != "" {
		return key
	}
	inherited := fromEnvironment(root, "")
	if key := takeTicket(root, args, inherited); key != "" {
		return key
	}
	return innermost(root, inherited)
}

func override() Key {
	if name := strings.TrimSpace(os.Getenv(Variable)); name != "" {
		return Key(sanitize(name))
	}
	return ""
}

func keyOf(platform, id string) Key { return Key(platform + "_" + sanitize(id)) }

// sanitize turns an id into a file name. If it has to drop characters it adds a hash, so that
// different ids keep different names.
func sanitize(id string) string {
	kept := strings.FieldsFunc(id, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	})
	name := strings.Trim(strings.Join(kept, "_"), "._-")
	if name == id && len(name) <= maxKeyLength {
		return name
	}
	sum := sha256.Sum256([]byte(id))
	return strings.TrimPrefix(name[:min(len(name), maxKeyLength)]+"_"+hex.EncodeToString(sum[:12]), "_")
}

// fromEnvironment lists the conversations that variables name, in platform
// order. There are several where one client runs in the shell of another.
func fromEnvironment(root, exceptPlatform string) []Key {
	catalog := platforms.Open(os.DirFS(root))
	var keys []Key
	for _, name := range catalog.Names() {
		if name == exceptPlatform {
			continue
		}
		table := catalog.Session(name) // validate reports a broken platform
		for _, variable := range slices.Concat(table.Variables, table.Occasional) {
			if id := strings.TrimSpace(os.Getenv(variable)); id != "" {
				keys = append(keys, keyOf(name, id))
				break
			}
		}
	}
	return keys
}

// innermost picks the conversation that is running us, where one client was started from the
// shell of another and the variables of both are set. It is the one whose SessionStart hook
// recorded all the others as its outer ones.
func innermost(root string, keys []Key) Key {
	switch len(keys) {
	case 0:
		return Terminal
	case 1:
		return keys[0]
	}
	for _, key := range keys {
		outer, _ := os.ReadFile(nestedFile(root, key))
		if string(outer) == join(ofOtherClients(keys, key)) {
			return key
		}
	}
	// No hook recorded the nesting. A new key at least leaves the outer conversation's task
	// alone.
	return Key(sanitize(join(keys)))
}

func nestedFile(root string, key Key) string {
	return filepath.Join(SharedDir(root), "nested", string(key))
}

// ofOtherClients returns the conversations of other clients than key's.
func ofOtherClients(keys []Key, key Key) []Key {
	return slices.DeleteFunc(slices.Clone(keys), func(k Key) bool { return k.Platform() == key.Platform() })
}

func join(keys []Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = string(key)
	}
	return strings.Join(names, " ")
}
