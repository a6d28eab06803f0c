package merge

import "strings"

// Parses reports whether content is a valid file of the format.
func Parses(format Format, content []byte) bool {
	_, err := parse("", format, content, nil)
	return err == nil
}

// Held returns the claims that describe something in content: an entry with that value, or a
// container. A file that does not parse holds nothing.
func Held(file string, format Format, content []byte, claims []Claim) (held []Claim) {
	doc, err := parse(file, format, content, nil)
	if err != nil {
		return nil
	}
	for _, claim := range claims {
		at, isEntry := parseKey(strings.TrimSuffix(claim.Key, "/"))
		holds := claim.IsMark() // on the file itself, unless it names a container
		if isEntry {
			current, present := doc.find(at)
			holds = present && (claim.IsMark() || current.isAmong(strings.TrimPrefix(claim.Hash, companionSign)))
		}
		if holds {
			held = append(held, claim)
		}
	}
	return held
}

// Current returns the claims that make the entries with these keys ours, whatever their values.
func Current(file string, format Format, content []byte, keys []string) (claims []Claim) {
	if len(keys) == 0 {
		return nil
	}
	doc, err := parse(file, format, content, nil)
	if err != nil {
		return nil
	}
	for _, key := range keys {
		if at, isEntry := parseKey(key); isEntry {
			if current, present := doc.find(at); present {
				claims = append(claims, Claim{key, hashOf(current.value)})
			}
		}
	}
	return claims
}
