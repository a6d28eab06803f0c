package secret

import (
	"bufio"
	"strings"
	"testing"
	"testing/iotest"
)

func TestACredentialIsFoundWhereverAWindowEnds(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1", 20)
	for _, edge := range []int{windowBytes - overlapBytes, windowBytes} {
		for _, before := range []int{-1, 0, 1, 2, 10, len(token)} {
			for around, want := range map[string]string{" %": "GitHub token", "x%": "", " %example": ""} {
				text := strings.Repeat(".", edge-before-1) + strings.Replace(around, "%", token, 1) + strings.Repeat(".", 2*overlapBytes)
				inPieces := bufio.NewReader(iotest.HalfReader(strings.NewReader(text)))
				if got, err := KindIn(inPieces); got != want || err != nil {
					t.Errorf("%q, %d bytes before %d: got %q, %v; want %q", around, before, edge, got, err, want)
				}
			}
		}
	}
}
