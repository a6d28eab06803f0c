package task

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/policy"
)

const (
	manifestSuffix = ".jsonl"
	// maxFolderFiles is how many Markdown files a listed folder contributes.
	maxFolderFiles = 20
)

// standardManifests are the manifests of the built-in agents.
var standardManifests = []string{"implement", "check"}

// An Entry is a row of a manifest: a file or folder that an agent should read.
type Entry struct {
	Line   int
	Path   string // as written, from the project root
	Folder bool
	Reason string
	// Err says why the row cannot be read. Then only Line is set.
	Err error
}

// ManifestFile returns the path of a task's manifest. The name may have its
// suffix or not.
func (t *Task) ManifestFile(name string) string {
	return t.Dir + "/" + strings.TrimSuffix(name, manifestSuffix) + manifestSuffix
}

// Manifests lists the names of a task's manifests, the standard ones first.
func (s *Store) Manifests(t *Task) []string {
	names := slices.DeleteFunc(slices.Clone(standardManifests), func(name string) bool { return !s.exists(t.ManifestFile(name)) })
	files, _ := os.ReadDir(s.Abs(t.Dir)) // the task was just read from it
	for _, file := range files {
		if name, ok := strings.CutSuffix(file.Name(), manifestSuffix); ok && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// ManifestsInUse lists the names of the manifests that some agent receives.
func (s *Store) ManifestsInUse() []string {
	names := slices.Clone(standardManifests)
	policy, err := policy.Read(os.DirFS(s.Root))
	if err != nil {
		return names // as before the first generate
	}
	agents, _ := policy.AllAgents() // a damaged policy adds none
	for _, agent := range agents {
		if agent.Context != "" {
			names = append(names, strings.TrimSuffix(agent.Context, manifestSuffix))
		}
	}
	return names
}

// Manifest reads a task's manifest. A missing one has no entries.
func (s *Store) Manifest(t *Task, name string) ([]Entry, error) {
	source, err := s.readManifest(t.ManifestFile(name))
	return ParseManifest(source), err
}

func (s *Store) readManifest(file string) (string, error) {
	if _, err := s.Confine(file); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("%s: %w", file, err)
	}
	return s.readText(file)
}

// ParseManifest reads the text of a manifest. It skips blank lines and rows that name no file.
func ParseManifest(source string) []Entry {
	var entries []Entry
	for i, line := range strings.Split(source, "\n") {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		var row struct {
			File, Path   string
			Type, Reason scalar
		}
		err := json.Unmarshal([]byte(line), &row)
		if _, invalid := errors.AsType[*json.SyntaxError](err); invalid {
			entries = append(entries, Entry{Line: i + 1, Err: fmt.Errorf("invalid JSON: %w", err)})
		} else if err != nil {
			wrongShape := errors.New(`a row must look like {"file": "docs/a.md", "reason": "why"}`)
			entries = append(entries, Entry{Line: i + 1, Err: wrongShape})
		} else if file := strings.ReplaceAll(strings.TrimSpace(cmp.Or(row.File, row.Path)), `\`, "/"); file != "" {
			folder := strings.EqualFold(string(row.Type), "directory") || strings.HasSuffix(file, "/")
			entries = append(entries, Entry{Line: i + 1, Path: file, Folder: folder, Reason: string(row.Reason)})
		}
	}
	return entries
}

// A ContextFile is a regular file that an agent may be given.
type ContextFile struct {
	Path   string // from the project root, where it is now
	Abs    string // with links resolved
	Reason string
	Size   int64
}

// An Omission is something in a manifest that the agent does not get.
type Omission struct{ Path, Why string }

// ContextFiles returns the files that a manifest names, in order and once
// each, with folders expanded, and says what it had to leave out.
func (s *Store) ContextFiles(t *Task, manifest string) (files []ContextFile, omitted []Omission) {
	entries, err := s.Manifest(t, manifest)
	if err != nil {
		return nil, []Omission{{t.ManifestFile(manifest), err.Error()}}
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		if entry.Err != nil {
			omitted = append(omitted, Omission{fmt.Sprintf("%s:%d", t.ManifestFile(manifest), entry.Line), entry.Err.Error()})
			continue
		}
		found, left := s.expand(t, entry)
		omitted = append(omitted, left...)
		for _, file := range found {
			if !seen[file.Abs] {
				seen[file.Abs], files = true, append(files, file)
			}
		}
	}
	return files, omitted
}

// expand returns the file that an entry names, or the files of its folder.
func (s *Store) expand(t *Task, entry Entry) (files []ContextFile, omitted []Omission) {
	file, isFolder, err := s.locate(s.followArchive(t, path.Clean(entry.Path)), entry.Reason)
	if err != nil {
		return nil, []Omission{{entry.Path, err.Error()}}
	}
	if !isFolder {
		return []ContextFile{file}, nil
	}
	children, err := os.ReadDir(file.Abs)
	children = slices.DeleteFunc(children, func(child fs.DirEntry) bool {
		return child.IsDir() || !strings.EqualFold(path.Ext(child.Name()), ".md")
	})
	if len(children) == 0 {
		return nil, []Omission{{entry.Path, cmp.Or(err, errors.New("the folder holds no .md files")).Error()}}
	}
	for _, child := range children[:min(len(children), maxFolderFiles)] {
		rel := path.Join(file.Path, child.Name())
		if found, isFolder, err := s.locate(rel, entry.Reason); err != nil {
			omitted = append(omitted, Omission{rel, err.Error()})
		} else if !isFolder {
			files = append(files, found)
		}
	}
	if extra := len(children) - maxFolderFiles; extra > 0 {
		why := fmt.Sprintf("a folder gives its first %d .md files; %d more follow, from %s on",
			maxFolderFiles, extra, children[maxFolderFiles].Name())
		omitted = append(omitted, Omission{entry.Path, why})
	}
	return files, omitted
}

// LocateFile finds one file that an agent is to be given.
func (s *Store) LocateFile(rel string) (ContextFile, error) {
	file, isFolder, err := s.locate(rel, "")
	if isFolder {
		err = errNotRegular
	}
	return file, err
}

func (s *Store) locate(rel, reason string) (file ContextFile, isFolder bool, err error) {
	abs, err := s.Confine(rel)
	if errors.Is(err, fs.ErrNotExist) {
		return file, false, ErrNotFound
	} else if err != nil {
		return file, false, err
	}
	info, err := os.Stat(abs)
	if err != nil {
		return file, false, err
	}
	if !info.IsDir() && !info.Mode().IsRegular() {
		return file, false, errNotRegular
	}
	return ContextFile{Path: rel, Abs: abs, Reason: reason, Size: info.Size()}, info.IsDir(), nil
}

// followArchive returns where a file of a task is now that it is archived.
func (s *Store) followArchive(t *Task, rel string) string {
	inTasks, ok := strings.CutPrefix(rel, Dir+"/")
	name, rest, _ := strings.Cut(inTasks, "/")
	switch {
	case ok && name == t.Name:
		return path.Join(t.Dir, rest)
	case !ok || s.exists(rel) || s.archivedDir(name) == "":
		return rel
	}
	return path.Join(s.archivedDir(name), rest)
}
