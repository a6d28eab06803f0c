package task

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/trellis-gen/trellis-gen/internal/fsx"
	"github.com/trellis-gen/trellis-gen/internal/git"
	"github.com/trellis-gen/trellis-gen/internal/runtime/session"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// Priorities are the usual priorities, most urgent first.
var Priorities = []string{"P0", "P1", "P2", "P3"}

const (
	defaultPriority = "P2"
	datePrefix      = "01-02-" // as a time layout
	// maxSlugBytes keeps the paths below a task within Windows' limit.
	maxSlugBytes = 80

	prdSkeleton  = "# %s\n\n## Goal\n\n%s\n\n## Requirements\n\n- TBD\n\n## Acceptance Criteria\n\n- [ ] TBD\n"
	manifestSeed = `{"_example": "One row for each spec or research file that the agent should read. ` +
		`The command task add-context writes them."}` + "\n"
)

// A Draft is a task to create. Only Title and Assignee are required.
type Draft struct {
	Title, Slug, Description   string
	DevType, Package, Priority string
	Creator, Assignee          string
	BaseBranch                 string
	Parent                     string   // a reference, as Find takes
	After                      []string // references too
	Meta                       []string // each KEY=VALUE
	// Session, if set, gets the task as its current one.
	Session session.Key
}

// Create adds a task. It never touches one that exists: a slug made from the
// title gains a number if it is taken, and a given one is refused.
func (s *Store) Create(d Draft) (t *Task, err error) {
	prefix := time.Now().Format(datePrefix)
	slug, err := d.slug(prefix)
	if err != nil {
		return nil, err
	}
	d.BaseBranch = cmp.Or(d.BaseBranch, s.defaultBranch())
	err = s.locked(func() error {
		parent := new(Task)
		if d.Parent != "" {
			if parent, err = s.findUndamaged(d.Parent); err != nil {
				return fmt.Errorf("parent: %w", err)
			}
		}
		isActive := func(name string) bool {
			return slices.ContainsFunc(s.holders(), func(c *Store) bool { return c.exists(Dir + "/" + name) })
		}
		if d.Slug != "" && isActive(prefix+slug) {
			return fmt.Errorf("%s/%s%s exists; start it, or choose another slug", Dir, prefix, slug)
		}
		name := freeName(prefix+slug, func(name string) bool { return isActive(name) || s.isArchived(name) })
		if d.After, err = s.namesOf(d.After); err != nil {
			return err
		}
		// Only its parent waits for a new task, so without one there is no cycle.
		if parent.Name != "" && d.After != nil {
			if err := s.refuseCycle(name, parent.Name, d.After); err != nil {
				return err
			}
		}
		if err := s.writeNew(name, d, parent.Name); err != nil {
			return err
		}
		t = s.Read(Dir + "/" + name)
		if d.Parent != "" {
			err = s.addChild(parent, name)
		}
		if err == nil && d.Session != "" {
			err = s.Assign(d.Session, t)
		}
		return err
	})
	return t, err
}

func (d Draft) slug(prefix string) (string, error) {
	if strings.TrimSpace(d.Title) == "" {
		return "", errors.New("the title is empty")
	}
	slug := strings.TrimPrefix(d.Slug, prefix)
	if d.Slug == "" {
		if slug = Slugify(d.Title); slug == "" {
			return "", errors.New("the title has no letters or digits to name the task by; give it a --slug")
		}
	} else if slugOf(slug) != slug {
		return "", fmt.Errorf("slug %q begins with another day's date; use %q", slug, slugOf(slug))
	}
	if err := fsx.CheckName(slug); err != nil {
		return "", fmt.Errorf("slug: %w", err)
	}
	return slug, nil
}

// Slugify joins the words of a title, in any script, with hyphens.
func Slugify(title string) string {
	slug := strings.Join(strings.FieldsFunc(strings.ToLower(title), func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || unicode.Is(unicode.Variation_Selector, r)
	}), "-")
	return strings.TrimRight(strings.ToValidUTF8(slug[:min(len(slug), maxSlugBytes)], ""), "-")
}

// freeName returns name, or name with the first number that is not taken.
func freeName(name string, taken func(string) bool) string {
	free := name
	for n := 2; taken(free); n++ {
		free = name + "-" + strconv.Itoa(n)
	}
	return free
}

// defaultBranch asks the local repository only, since a server may be slow.
func (s *Store) defaultBranch() string {
	if head, err := git.Run(s.Root, "symbolic-ref", "refs/remotes/origin/HEAD"); err == nil {
		return strings.TrimPrefix(head, "refs/remotes/origin/")
	}
	return cmp.Or(git.Branch(s.Root), "main")
}

// writeNew fills a hidden folder and renames it, so that a task appears whole.
func (s *Store) writeNew(name string, d Draft, parent string) error {
	r, err := d.record(name[len(datePrefix):], parent)
	if err != nil {
		return err
	}
	data, err := r.format()
	if err != nil {
		return err
	}
	files := map[string][]byte{
		recordName: data,
		"prd.md":   fmt.Appendf(nil, prdSkeleton, text.OneLine(d.Title), cmp.Or(d.Description, "TBD")),
	}
	for _, manifest := range standardManifests {
		files[manifest+manifestSuffix] = []byte(manifestSeed)
	}
	// The outer folder hides from git what a killed run leaves.
	outer := s.Abs(Dir + "/.new.tmp")
	staging := filepath.Join(outer, "task")
	defer os.RemoveAll(outer)
	if err := errors.Join(os.RemoveAll(outer), fsx.HideFromGit(outer)); err != nil {
		return err
	}
	for file, content := range files {
		if err := fsx.WriteNew(filepath.Join(staging, file), content, 0o666); err != nil {
			return err
		}
	}
	if err := s.claim(name); err != nil {
		return err
	}
	return fsx.Rename(staging, s.Abs(Dir+"/"+name))
}

func (d Draft) record(slug, parent string) (record, error) {
	meta := record{}
	for _, pair := range d.Meta {
		key, value, ok := strings.Cut(pair, "=")
		if key = strings.TrimSpace(key); !ok || key == "" {
			return nil, fmt.Errorf("meta %q is not KEY=VALUE", pair)
		}
		meta.set(key, value)
	}
	if d.After != nil {
		meta.set(AfterKey, strings.Join(d.After, ", "))
	}
	none := []string{}
	return record{
		{"id", slug}, {"name", slug}, {"title", d.Title}, {"description", d.Description},
		{"status", Planning}, {"dev_type", OrNull(d.DevType)}, {"scope", nil}, {"package", OrNull(d.Package)},
		{"priority", cmp.Or(d.Priority, defaultPriority)}, {"creator", cmp.Or(d.Creator, d.Assignee)}, {"assignee", d.Assignee},
		{"createdAt", time.Now().Format(time.DateOnly)}, {"completedAt", nil},
		{"branch", nil}, {"base_branch", d.BaseBranch}, {"worktree_path", nil}, {"commit", nil}, {"pr_url", nil},
		{"subtasks", none}, {"children", none}, {"parent", OrNull(parent)},
		{"relatedFiles", none}, {"notes", ""}, {"meta", meta},
	}, nil
}
