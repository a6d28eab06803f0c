package text

import "slices"

// AppendNew appends the words that the list does not hold yet.
func AppendNew[T comparable](list []T, more ...T) []T {
	for _, word := range more {
		if !slices.Contains(list, word) {
			list = append(list, word)
		}
	}
	return list
}
