//go:build !linux

package fsx

import "io/fs"

func readWithoutLinks(_, _ []byte, _ bool) (data []byte, mode fs.FileMode, ok bool) {
	return nil, 0, false
}
