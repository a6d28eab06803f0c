package merge

import (
	"fmt"
	"net/url"
	"strings"
)

// A Claim is one line of the lock. Neither field holds a control character.
//
//	Key                       Hash     What is ours
//	/mcpServers/wiki          hash     a member, or a Companion with + before the hash
//	/permissions/deny/[hash]  hash     an element
//	/permissions/             created  a container; see also opened, wrapped and folded
//	.                         created  the file
type Claim struct{ Key, Hash string }

// A mark records what we did to a container, so that we can undo it when our
// last entry leaves.
const (
	created = "created"
	opened  = "opened"  // it was {} or [] on one line
	wrapped = "wrapped" // it was a lone string
	folded  = "folded"  // it was a list on one line, which our elements made too long
)

const companionSign = "+"

var fileClaim = Claim{".", created}

// IsMark reports whether the claim is on a container or the file, and not on an entry.
func (c Claim) IsMark() bool { return c == fileClaim || strings.HasSuffix(c.Key, "/") }

func (c Claim) isCompanion() bool { return strings.HasPrefix(c.Hash, companionSign) }

func markOn(path []string, mark string) Claim { return Claim{address{path: path}.key() + "/", mark} }

// ClaimOf returns the claim that makes an entry ours where a file already has
// it, as import needs.
func ClaimOf(entry Entry) (Claim, error) {
	w, err := newWanted(entry)
	if err != nil {
		return Claim{}, err
	}
	return w.claim(), nil
}

// Claim is ClaimOf for an entry that is only compared. A value that JSON lacks has the empty
// claim, which matches nothing.
func (e Entry) Claim() Claim {
	claim, _ := ClaimOf(e)
	return claim
}

// ClaimsToRemove returns claims for a file that has no record in the lock. They make
// the entries ours, with the containers and the file that hold nothing else.
func ClaimsToRemove(entries []Entry) (claims []Claim, _ error) {
	for _, entry := range entries {
		claim, err := ClaimOf(entry)
		if err != nil {
			return nil, err
		}
		claims = append(claims, claim, fileClaim)
		for i := range entry.Path {
			claims = append(claims, markOn(entry.Path[:i+1], created))
		}
	}
	return claims, nil
}

// An address is a member, or the element of an array that has a given hash.
type address struct {
	path    []string
	element string
}

func (a address) key() string {
	var key strings.Builder
	for _, name := range a.path {
		key.WriteByte('/')
		if name == "" {
			key.WriteByte('%')
		}
		for _, c := range []byte(name) {
			if c < ' ' || c == 0x7f || c == '%' || c == '/' || c == '[' {
				fmt.Fprintf(&key, "%%%02X", c)
			} else {
				key.WriteByte(c)
			}
		}
	}
	if a.element != "" {
		key.WriteString("/[" + a.element + "]")
	}
	return key.String()
}

func parseKey(key string) (at address, isEntry bool) {
	path, element, _ := strings.Cut(key, "/[")
	at = address{parsePath(path), strings.TrimSuffix(element, "]")}
	return at, len(at.path) > 0 && at.key() == key
}

func parsePath(key string) []string {
	path := strings.Split(key, "/")[1:]
	for i, name := range path {
		path[i], _ = url.PathUnescape(name) // a lone % is the empty name
	}
	return path
}
