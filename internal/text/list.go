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

// SetOf returns the members of a list as a set.
func SetOf[T comparable](list []T) map[T]bool {
	members := make(map[T]bool, len(list))
	for _, member := range list {
		members[member] = true
	}
	return members
}
