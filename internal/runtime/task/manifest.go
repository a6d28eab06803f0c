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
	"github.com/trellis-gen/trellis-gen/internal/text"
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
	var names []string
	for _, file := range s.filesIn(t, t.Dir) {
		if name, ok := strings.CutSuffix(file, manifestSuffix); ok {
			names = append(names, name)
		}
	}
	standard := slices.DeleteFunc(slices.Clone(standardManifests), func(name string) bool { return !slices.Contains(names, name) })
	return text.AppendNew(standard, names...)
}

// filesIn lists the files that a folder has in this checkout or in the task's, sorted.
func (s *Store) filesIn(t *Task, dir string) []string {
	var names []string
	for _, c := range slices.Compact([]*Store{s, s.at(t.Root)}) {
		folder, _ := c.Confine(dir)
		entries, _ := os.ReadDir(folder) // one checkout may lack it
		for _, entry := range entries {
			if !entry.IsDir() {
				names = append(names, entry.Name())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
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
	source, err := s.holderOf(t, t.ManifestFile(name)).readManifest(t.ManifestFile(name))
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
	Path   string // where it is now: from the project root, or absolute if in another checkout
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
	dir := s.followArchive(t, path.Clean(entry.Path))
	file, isFolder, err := s.locateFor(t, dir, entry.Reason)
	if err != nil {
		return nil, []Omission{{entry.Path, err.Error()}}
	}
	if !isFolder {
		return []ContextFile{file}, nil
	}
	children := slices.DeleteFunc(s.filesIn(t, dir), func(name string) bool { return !strings.EqualFold(path.Ext(name), ".md") })
	if len(children) == 0 {
		return nil, []Omission{{entry.Path, "the folder holds no .md files"}}
	}
	for _, child := range children[:min(len(children), maxFolderFiles)] {
		rel := path.Join(dir, child)
		if found, isFolder, err := s.locateFor(t, rel, entry.Reason); err != nil {
			omitted = append(omitted, Omission{rel, err.Error()})
		} else if !isFolder {
			files = append(files, found)
		}
	}
	if extra := len(children) - maxFolderFiles; extra > 0 {
		why := fmt.Sprintf("a folder gives its first %d .md files; %d more follow, from %s on",
			maxFolderFiles, extra, children[maxFolderFiles])
		omitted = append(omitted, Omission{entry.Path, why})
	}
	return files, omitted
}

// Document finds a file in a task's folder that an agent is to be given.
func (s *Store) Document(t *Task, name string) (ContextFile, error) {
	file, isFolder, err := s.locateFor(t, t.Dir+"/"+name, "")
	if isFolder {
		err = errNotRegular
	}
	return file, err
}

// locateFor is locate in the checkout that has the file for a task.
func (s *Store) locateFor(t *Task, rel, reason string) (file ContextFile, isFolder bool, err error) {
	holder := s.holderOf(t, rel)
	file, isFolder, err = holder.locate(rel, reason)
	file.Path = s.show(holder.Root, rel)
	return file, isFolder, err
}

// Documents lists those of a task's usual documents that it has.
func (s *Store) Documents(t *Task) []string {
	return slices.DeleteFunc([]string{"prd.md", "design.md", "implement.md"}, func(name string) bool {
		return !s.exists(t.Dir+"/"+name) && !s.at(t.Root).exists(t.Dir+"/"+name)
	})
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
