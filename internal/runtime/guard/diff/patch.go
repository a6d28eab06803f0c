package diff

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/git"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sniffBytes is how far git looks for a NUL before it takes a file for text.
const sniffBytes = 8000

// patchOptions undo every setting and attribute that could hide a line or change the format.
var patchOptions = []string{
	"--raw", "--patch", "-z", "--no-abbrev", "--unified=0", "--inter-hunk-context=0", "--find-renames",
	"--relative", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix",
	"--submodule=short", "--ignore-submodules=dirty",
}

// compare runs git diff.
func compare(root string, revisions ...string) (files []File, err error) {
	args := slices.Concat([]string{"diff"}, patchOptions, revisions, []string{"--"})
	if err := stream(root, args, func(in *bufio.Reader) error { files, err = parseDiff(in); return err }); err != nil {
		return nil, err
	}
	return files, addWideLines(root, files)
}

// stream has read take git's output as it comes.
func stream(root string, args []string, read func(*bufio.Reader) error) error {
	var stderr bytes.Buffer
	cmd := git.Command(root, args...)
	cmd.Stderr = &stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	err = read(bufio.NewReader(out))
	_, _ = io.Copy(io.Discard, out) // git cannot end with output unread
	if failure := cmd.Wait(); failure != nil {
		return fmt.Errorf("git %s: %s (%w)", args[0], strings.TrimSpace(stderr.String()), failure)
	}
	return err
}

// addWideLines finds the added lines of UTF-16 files, which Windows PowerShell
// writes by default.
func addWideLines(root string, files []File) error {
	change := &Change{Root: root}
	for i, file := range files {
		if !file.wide {
			continue
		}
		after, err := change.After(file)
		if err != nil {
			return err
		}
		if strings.Contains(after[0], "\x00") {
			continue
		}
		before, err := change.Before(file)
		if err != nil {
			return err
		}
		files[i].Added = NewLines(strings.Join(before, "\n"), after[0])
	}
	return nil
}

// NewLines returns the lines of after that before does not have anywhere.
func NewLines(before, after string) (added []Line) {
	had := map[string]bool{}
	for line := range strings.SplitSeq(before, "\n") {
		had[line] = true
	}
	for i, line := range strings.Split(after, "\n") {
		if !had[line] {
			added = append(added, Line{Number: i + 1, Text: line})
		}
	}
	return added
}

// parseDiff reads the raw listing of files and then their patches. It keeps only the
// added lines of text files. A general diff parser would hold every line, also of large
// binary files, which --text puts in the patch.
func parseDiff(out io.Reader) ([]File, error) {
	in := bufio.NewReader(out) // which is out itself, if that is buffered
	field := func() string {
		text, _ := in.ReadString(0) // the end shows as an empty field
		return strings.TrimSuffix(text, "\x00")
	}
	var files []File
	for header := field(); header != ""; header = field() {
		words := strings.Fields(header) // :oldmode newmode oldblob newblob status
		if len(words) != 5 {
			return nil, errors.New("git diff printed something unexpected")
		}
		oldMode, newMode, status := words[0][1:], words[1], words[4]
		file := File{Path: field(), Deleted: status == "D", oldBlob: words[2], newBlob: words[3]}
		file.regular = strings.HasPrefix(newMode, "100")
		if status[0] == 'R' {
			file.From, file.Path = file.Path, field()
		}
		if strings.HasPrefix(oldMode, "160") || strings.HasPrefix(newMode, "160") { // a submodule's commit is no blob
			file.oldBlob, file.newBlob = "0", "0"
		}
		files = append(files, file)
	}
	return files, addLines(in, files)
}

func addLines(in *bufio.Reader, files []File) error {
	byPath := make(map[string]*File, len(files))
	for i := range files {
		byPath[files[i].Path] = &files[i]
	}
	var file *File
	inHeader, number, seen := true, 0, 0
	var removed removedLines
	for !startsWith(in, commitMark) {
		line, err := in.ReadString('\n')
		line = strings.TrimSuffix(line, "\n")
		switch {
		case strings.HasPrefix(line, "diff "):
			file, inHeader, seen = nil, true, 0
		case inHeader && strings.HasPrefix(line, "+++ "):
			file = byPath[unquote(strings.TrimSuffix(line[len("+++ "):], "\t"))]
		case strings.HasPrefix(line, "@@ "):
			_, position, _ := strings.Cut(line, " +")
			_, _ = fmt.Sscanf(position, "%d", &number) // git always gives one
			inHeader, removed = false, removedLines{}
		case inHeader || file == nil || !file.regular:
		case strings.HasPrefix(line, " "):
			number++
		case strings.HasPrefix(line, "-"):
			removed.add(line[1:])
		case !strings.HasPrefix(line, "+"):
		case seen < sniffBytes && strings.Contains(line, "\x00"):
			file.wide = mayBeUTF16(line[1:])
			file.Added, file = nil, nil
		case removed.take(line[1:]):
			number++
		default:
			file.Added = append(file.Added, newLine(number, line[1:]))
			number, seen = number+1, seen+len(line)
		}
		if err != nil {
			return ignoreEOF(err)
		}
	}
	return nil
}

// mayBeUTF16 looks for a byte order mark, or for the zero byte that UTF-16 puts
// beside each newline.
func mayBeUTF16(line string) bool {
	return strings.HasPrefix(line, "\xff\xfe") || strings.HasPrefix(line, "\x00") || strings.HasSuffix(line, "\x00")
}

func unquote(name string) string {
	if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return unquoted
	}
	return name
}

func newLine(number int, text string) Line {
	return Line{number, strings.TrimPrefix(strings.TrimRight(text, "\r\n"), "\ufeff")}
}

// readLines returns all the lines of a text file, and none of a binary one.
func readLines(content io.Reader) (lines []Line, err error) {
	in := bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), sniffBytes)
	if start, _ := in.Peek(sniffBytes); bytes.IndexByte(start, 0) >= 0 {
		return nil, nil
	}
	for err == nil {
		var line string
		if line, err = in.ReadString('\n'); line != "" {
			lines = append(lines, newLine(len(lines)+1, line))
		}
	}
	return lines, ignoreEOF(err)
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
