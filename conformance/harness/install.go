//go:build conformance && linux

package harness

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

const oldestNode = 24

// install fetches the clients that are missing, and links them all and Node into
// work/clients. Tests have that on their PATH in place of the user's own clients.
func install(work string) error {
	if runtime.GOARCH != "amd64" {
		return fmt.Errorf("the pinned clients are built for amd64, not %s", runtime.GOARCH)
	}
	node, err := findNode()
	if err != nil {
		return err
	}
	store, err := filepath.Abs(cmp.Or(os.Getenv("TRELLIS_CLIENTS_DIR"), ".clients"))
	if err != nil {
		return err
	}
	// What clients unpack or compile on a first start is kept between runs.
	bin, cache := filepath.Join(work, "clients"), filepath.Join(store, "cache")
	if err := errors.Join(
		os.Mkdir(bin, 0o755),
		os.MkdirAll(cache, 0o755),
		os.Symlink(cache, filepath.Join(work, "cache")),
	); err != nil {
		return err
	}
	var group errgroup.Group
	for _, client := range append(Clients(), Qoder) {
		group.Go(func() error {
			program, err := client.install(store)
			if err != nil {
				return fmt.Errorf("install %s: %w", client.Name, err)
			}
			return os.Symlink(program, filepath.Join(bin, client.Command))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return os.Symlink(node, filepath.Join(bin, "node"))
}

func findNode() (string, error) {
	// Node names itself, because a version manager's shim needs the real home folder.
	output, err := exec.Command("node", "-p", "process.versions.node + ' ' + process.execPath").Output()
	if err != nil {
		return "", fmt.Errorf("the clients need Node %d or later on PATH: %w", oldestNode, err)
	}
	version, path, _ := strings.Cut(strings.TrimSpace(string(output)), " ")
	var major int
	if _, err := fmt.Sscanf(version, "%d", &major); err != nil || major < oldestNode {
		return "", fmt.Errorf("the clients need Node %d or later, and %s is %s", oldestNode, path, version)
	}
	return path, nil
}

// install returns the client's program. The package gets its final name only
// when it is whole, so an interrupted download is simply made again.
func (c *Client) install(store string) (string, error) {
	folder := filepath.Join(store, c.Name+"-"+c.Version)
	program := filepath.Join(folder, "node_modules", c.program)
	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	partial, err := os.MkdirTemp(store, "partial-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(partial) }()
	npm := exec.Command("npm", "install", "--prefix", partial,
		"--ignore-scripts", "--no-package-lock", "--no-audit", "--no-fund", c.npm+"@"+c.Version)
	if output, err := npm.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return program, os.Rename(partial, folder)
}
