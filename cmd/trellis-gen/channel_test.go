package main

import (
	"io/fs"
	"strings"
	"syscall"
	"testing"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/supervisor"
)

func TestUnwritableChannelFolderNamesTheSetting(t *testing.T) {
	const root = "/home/dev/.trellis/channels"
	for _, test := range []struct {
		path    string
		cause   error
		advised bool
	}{
		{root + "/p/x/.append-lock", syscall.EROFS, true},
		{"/home/dev/.trellis", fs.ErrPermission, true},
		{"brief.md", fs.ErrPermission, false},
		{root + "/p", syscall.ENOSPC, false},
	} {
		message := supervisor.ExplainUnwritable(&fs.PathError{Op: "open", Path: test.path, Err: test.cause}, root).Error()
		if strings.Contains(message, `add "`+root+`" to sandbox_workspace_write.writable_roots`) != test.advised {
			t.Errorf("%s: %s", test.path, message)
		}
	}
}
