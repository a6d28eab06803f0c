package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// A busyHome is a home folder with a personal source, whose client keeps megabytes in its settings.
type busyHome struct {
	changingProject
	settings string
}

type clientSettings struct {
	Saves   int            `json:"saves"`
	History []string       `json:"history"`
	Servers map[string]any `json:"mcpServers,omitempty"`
}

func newBusyHome(t *testing.T) busyHome {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot swap two files in one step")
	}
	h := busyHome{changingProject: changingProject{t, t.TempDir()}}
	h.settings = filepath.Join(h.root, ".claude.json")
	h.write(".config/trellis-gen/config.yaml", "platforms: [claude]\n")
	history, _ := json.Marshal(clientSettings{History: strings.Split(strings.Repeat(strings.Repeat("x", 999)+" ", 2000), " ")})
	h.write(".claude.json", string(history))
	return h
}

func (h busyHome) generateWith(server string) *exec.Cmd {
	h.write(".config/trellis-gen/mcp.yaml", "servers: {"+server+": {command: serve}}\n")
	command := exec.Command("trellis-gen", "generate", "-g")
	command.Env = cleanEnv(os.Getenv("PATH"), h.root)
	return command
}

func (h busyHome) read() (settings clientSettings, err error) {
	data, err := os.ReadFile(h.settings)
	if err == nil {
		err = json.Unmarshal(data, &settings)
	}
	return settings, err
}

func TestNoSaveOfARunningClientIsLost(t *testing.T) {
	h := newBusyHome(t)
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		stopped <- h.keepSaving(stop)
	}()
	for i := range 6 {
		// A run may give up on a file that keeps changing, but must then say so.
		output, err := h.generateWith(fmt.Sprint("server", i)).CombinedOutput()
		if err != nil && !strings.Contains(string(output), "changed while this run was writing") {
			t.Errorf("%v: %s", err, output)
		}
	}
	close(stop)
	if err := <-stopped; err != nil {
		t.Fatal(err)
	}
	if output, err := h.generateWith("last").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if settings, err := h.read(); err != nil || settings.Servers["last"] == nil || len(settings.History) < 2000 {
		t.Errorf("the servers are %v, with %d lines of history: %v", settings.Servers, len(settings.History), err)
	}
}

// keepSaving counts its saves in the settings, and fails if an older count has come back to stay.
func (h busyHome) keepSaving(stop <-chan struct{}) error {
	for saves := 0; ; saves++ {
		select {
		case <-stop:
			return nil
		case <-time.After(time.Duration(saves%8) * 10 * time.Millisecond):
		}
		settings, err := h.read()
		for tries := 0; err == nil && settings.Saves != saves && tries < 100; tries++ {
			time.Sleep(10 * time.Millisecond) // a save that we displaced is put back at once
			settings, err = h.read()
		}
		if err != nil || settings.Saves != saves {
			return fmt.Errorf("after save %d the file has save %d: %w", saves, settings.Saves, err)
		}
		settings.Saves++
		data, _ := json.Marshal(settings)
		if err := os.WriteFile(h.settings+".new", data, 0o600); err != nil {
			return err
		}
		if err := os.Rename(h.settings+".new", h.settings); err != nil {
			return err
		}
	}
}

func TestARunWaitsForAClientThatSavesInPlace(t *testing.T) {
	h := newBusyHome(t)
	command := h.generateWith("wiki")
	file, err := os.Create(h.settings)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	for _, part := range []string{`{"saves": `, `7}`} {
		time.Sleep(200 * time.Millisecond)
		if _, err := file.WriteString(part); err != nil {
			t.Fatal(err)
		}
	}
	if err := command.Wait(); err != nil {
		t.Fatal(err)
	}
	if settings, err := h.read(); err != nil || settings.Saves != 7 || settings.Servers["wiki"] == nil {
		t.Errorf("the settings are %+v: %v", settings, err)
	}
}
