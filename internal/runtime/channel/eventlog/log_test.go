package eventlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"pgregory.net/rapid"
)

func line(seq int, text string) string {
	return fmt.Sprintf(`{"kind":"message","by":"a","text":%q,"seq":%d,"ts":"2026-01-01T00:00:00.000Z"}`, text, seq)
}

func logOf(t testing.TB, content string) Log {
	log := Log{Dir: t.TempDir()}
	if err := os.WriteFile(log.Path(), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return log
}

// seqs reads the log in both directions, which must agree.
func seqs(t rapid.TB, log Log) (forward []int64) {
	reader, err := log.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	var places, placesBackward [][2]int64
	for record := range reader.Forward(0) {
		forward, places = append(forward, record.Seq), append(places, [2]int64{record.Offset, record.End})
	}
	for record := range reader.Backward(reader.End()) {
		placesBackward = append(placesBackward, [2]int64{record.Offset, record.End})
	}
	if slices.Reverse(placesBackward); reader.Err() != nil || !slices.Equal(places, placesBackward) {
		t.Fatalf("forward %v, backward %v, error %v", places, placesBackward, reader.Err())
	}
	return forward
}

func TestAppendAfterDamage(t *testing.T) {
	one, two := line(1, "x")+"\n", line(2, "y")
	for name, test := range map[string]struct {
		log  string
		want []int64
	}{
		"empty":            {"", []int64{1}},
		"torn":             {one + two[:30], []int64{1, 2}},
		"only torn":        {two[:30], []int64{1}},
		"no last line end": {one + two, []int64{1, 2, 3}},
		"junk lines":       {one + "null\n\n[1]\n{}\n", []int64{1, 2}},
		"repeated numbers": {one + two + "\n" + two + "\n", []int64{1, 2, 2, 3}},
		"BOM and CRLF":     {"\ufeff" + line(1, "x") + "\r\n" + two + "\r\n", []int64{1, 2, 3}},
		"other key order":  {`{"seq": 7, "by": "a", "kind": "join"}` + "\n", []int64{7, 8}},
	} {
		t.Run(name, func(t *testing.T) {
			log := logOf(t, test.log)
			if got := seqs(t, log); !slices.Equal(got, test.want[:len(test.want)-1]) {
				t.Errorf("before the append: %v", got)
			}
			if _, err := log.Append(Event{Kind: Message, By: "b"}); err != nil {
				t.Fatal(err)
			}
			if got := seqs(t, log); !slices.Equal(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
		})
	}
}

func TestAnyCutKeepsTheWholeEvents(t *testing.T) {
	log := logOf(t, "")
	rapid.Check(t, func(t *rapid.T) {
		var content string
		var ends []int
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 3*firstRead), 1, 8).Draw(t, "sizes") {
			content += line(i+1, strings.Repeat("界", size/3))
			ends, content = append(ends, len(content)), content+"\n"
		}
		cut := rapid.OneOf(rapid.IntRange(0, len(content)), rapid.SampledFrom(ends)).Draw(t, "cut")
		if err := Overwrite(log.Path(), content[:cut]); err != nil {
			t.Fatal(err)
		}
		whole, _ := slices.BinarySearch(ends, cut+1)
		if _, err := log.Append(Event{Kind: Message, By: "b"}); err != nil {
			t.Fatal(err)
		}
		if got := seqs(t, log); len(got) != whole+1 || got[whole] != int64(whole+1) {
			t.Fatalf("%d whole events and an append gave %v", whole, got)
		}
	})
}

func TestReaderDoesNotGoBackAfterARepair(t *testing.T) {
	log := logOf(t, line(1, "old")+"\n"+line(2, strings.Repeat("torn", 100))[:300])
	reader, err := log.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	from := reader.End()
	_, err = log.Append(Event{Kind: Message, By: "b", Text: "new"})
	if err = errors.Join(err, reader.Refresh()); err != nil {
		t.Fatal(err)
	}
	if got := firstOf(reader.Forward(from)); got.Text != "new" {
		t.Errorf("read %+v", got)
	}
}

func TestAnotherProgramsLock(t *testing.T) {
	log := logOf(t, "")
	pidFile := filepath.Join(log.Dir, filepath.Base(log.Dir)+".lock")
	hold := func(since time.Time) {
		if err := errors.Join(os.WriteFile(pidFile, []byte("1"), 0o600), os.Chtimes(pidFile, since, since)); err != nil {
			t.Fatal(err)
		}
	}
	hold(time.Now().Add(-time.Minute))
	if _, err := log.Update(func(*Reader, int64) ([]Event, error) {
		if holder, _ := os.ReadFile(pidFile); string(holder) != strconv.Itoa(os.Getpid()) {
			t.Errorf("an abandoned lock holds %q, not our pid", holder)
		}
		return nil, nil
	}); err != nil {
		t.Fatal(err)
	}

	hold(time.Now().Add(abandonedAfter / 2))
	time.AfterFunc(30*time.Millisecond, func() {
		_ = os.WriteFile(log.Path(), []byte(line(1, "theirs")+"\n"), 0o600)
		_ = os.Remove(pidFile)
	})
	if records, err := log.Append(Event{Kind: Message, By: "b"}); err != nil || records[0].Seq != 2 {
		t.Errorf("did not wait for a held lock: %v, %v", records, err)
	}
}

func TestTextIsLimitedAndFilesArePrivate(t *testing.T) {
	log := Log{Dir: t.TempDir()}
	if _, err := log.Append(Event{Kind: Message, Text: strings.Repeat("x", MaxTextBytes+1)}); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	if _, err := log.Append(Event{Kind: Message}); err != nil {
		t.Fatal(err)
	}
	entries, _ := os.ReadDir(log.Dir)
	for _, entry := range entries {
		if info, _ := entry.Info(); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v", entry.Name(), info.Mode())
		}
	}
}

// FuzzPeek holds the quick reading of a line's ends to the JSON parser's.
func FuzzPeek(f *testing.F) {
	f.Add("message", "main", `,"seq":9,"ts":"`, int64(3))
	f.Add("a\"b", "\\界\xff", "", int64(-1))
	f.Fuzz(func(t *testing.T, kind, by, text string, seq int64) {
		var record Record
		record.read([]byte(text), 0)
		data, _ := json.Marshal(Event{Kind: Kind(kind), By: by, Text: text, Seq: seq, Time: timeLayout})
		var want Event
		if wanted := want.decode(data); record.read(data, 0) != wanted || record.Kind != want.Kind || record.By != want.By || record.Seq != seq {
			t.Errorf("%s read as %+v", data, record)
		}
	})
}
