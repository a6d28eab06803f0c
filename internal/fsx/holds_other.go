//go:build !linux

package fsx

func readWithoutLinks(string, []byte) (data []byte, ok bool) { return nil, false }
