package fsx

import "golang.org/x/sys/unix"

func swap(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func renameIfFree(from, to string) error { return unix.RenamexNp(from, to, unix.RENAME_EXCL) }
