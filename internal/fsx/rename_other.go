//go:build !linux && !darwin

package fsx

import "errors"

func swap(_, _ string) error { return errors.ErrUnsupported }

func renameIfFree(_, _ string) error { return errors.ErrUnsupported }
