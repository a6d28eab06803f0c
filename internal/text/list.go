package text

import "slices"

// AppendNew appends the words that the list does not hold yet.
func AppendNew(list []string, more ...string) []string {
	for _, word := range more {
		if !slices.Contains(list, word) {
			list = append(list, word)
		}
	}
	return list
}
