package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// The guide's files and commands become a script, so that the guide cannot go stale.
func TestPlatformGuide(t *testing.T) {
	data, err := os.ReadFile("../../docs/guides/adding-a-platform.md")
	if err != nil {
		t.Fatal(err)
	}
	guide := strings.ReplaceAll(string(data), "\r\n", "\n")
	files := map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```\\w+\n# (\\.trellis/\\S+)\n(.*?)```").FindAllStringSubmatch(guide, -1) {
		files[block[1]] += block[2]
	}
	script, denials := "exec git init -q\n", 0
	for i, step := range regexp.MustCompile(`(?m)^\$ (?:echo '(.*)' \| )?(.*)\n(?:(.*)…\n)?`).FindAllStringSubmatch(guide, -1) {
		payload, command, reply := step[1], step[2], step[3]
		if payload != "" {
			files[fmt.Sprint("payload", i)] = payload + "\n"
			script += fmt.Sprintf("stdin payload%d\n", i)
		}
		script += "exec " + command + "\n"
		if reply != "" {
			script += "stdout '^" + regexp.QuoteMeta(reply) + "'\n"
			denials += strings.Count(reply, `"allow":false`)
		}
	}
	if denials == 0 {
		t.Fatal("the guide shows no denied call")
	}
	script += `grep '"httpUrl": "https://wiki' .acme/settings.json
grep '"url": "https://feed' .acme/settings.json
grep 'Bearer \$\{env:WIKI_TOKEN\}' .acme/settings.json
grep '"run\(git push \*\)"' .acme/settings.json
! grep policy .acme-pro/settings.json
exec trellis-gen platforms
stdout '^cursor +Cursor '
`
	for name, content := range files {
		script += "-- " + name + " --\n" + content
	}
	file := filepath.Join(t.TempDir(), "guide.txtar")
	if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Files: []string{file}, Setup: isolate})
}
