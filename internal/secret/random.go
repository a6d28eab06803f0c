package secret

import (
	"regexp"
	"strings"
	"sync"
)

var longRuns = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[A-Za-z0-9]{20,}|[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}`)
})

// LooksRandom reports whether a text holds a UUID, or a long run of letters and digits that is no
// word. That may be a token of any issuer, or only a hash, so it is for where a false alarm costs little.
func LooksRandom(text string) bool {
	for _, run := range longRuns().FindAllString(text, -1) {
		const digits = "0123456789"
		if strings.ContainsAny(strings.Trim(run, digits), digits) {
			return true
		}
	}
	return false
}
