package channel

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/trellis-gen/trellis-gen/internal/runtime/channel/eventlog"
)

func TestParseDuration(t *testing.T) {
	for typed, want := range map[string]time.Duration{
		"0": 0, "90": 90 * time.Second, "250ms": 250 * time.Millisecond, "600h": 600 * time.Hour,
		"7D": 7 * 24 * time.Hour, " 1h30m ": 90 * time.Minute, "1.5d": 36 * time.Hour,
		"": -1, "-1s": -1, "soon": -1, "1m1d": -1, "200000d": -1, "d": -1,
	} {
		if got, err := ParseDuration(typed); err == nil && got != want || err != nil && want >= 0 {
			t.Errorf("%q gave %v, %v", typed, got, err)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	f.Add("7d")
	f.Add("9223372036854775807")
	f.Fuzz(func(t *testing.T, typed string) {
		if d, _ := ParseDuration(typed); d < 0 {
			t.Errorf("%q gave %v", typed, d)
		}
	})
}

func TestBucketNames(t *testing.T) {
	if got := plainBucket("/src/my_app/项目😀.v2"); got != "-src-my-app-----.v2" {
		t.Errorf("got %s", got)
	}
	long := "/" + strings.Repeat("x", 300)
	if a, b := distinctBucket(long+"a"), distinctBucket(long+"b"); a == b || len(a) > 255 {
		t.Errorf("got %s and %s", a, b)
	}
}

// busyChannel holds that many events of a worker's progress.
func busyChannel(t testing.TB, events int) Channel {
	c := At(t.TempDir())
	file, err := os.Create(c.Path())
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	out := bufio.NewWriter(file)
	defer out.Flush()
	for seq := 1; seq <= events; seq++ {
		fmt.Fprintf(out, `{"kind":"progress","by":"w","detail":{"tool":"Bash","input_summary":"%0200d"},"seq":%d,"ts":"2026-01-01T00:00:00.000Z"}`+"\n",
			seq, seq)
	}
	return c
}

func TestKeptSummaryFollowsTheLog(t *testing.T) {
	c := busyChannel(t, 1000)
	expect := func(events int, title string) {
		t.Helper()
		if info, err := c.describe(); err != nil || info.Events != events || info.Description != title {
			t.Errorf("got %+v, %v; want %d events and title %q", info, err, events, title)
		}
	}
	_, _ = c.SetTitle("a", "first")
	expect(1001, "first")
	if _, err := os.Stat(c.Dir + "/" + summaryFile); err != nil {
		t.Error(err)
	}
	_, _ = c.Send(Message{By: "a", Text: "x"})
	expect(1002, "first")
	if err := os.Rename(busyChannel(t, 2000).Path(), c.Path()); err != nil {
		t.Fatal(err)
	}
	expect(2000, "")
}

func eachSize(b *testing.B, run func(b *testing.B, c Channel)) {
	for _, events := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(events), func(b *testing.B) { run(b, busyChannel(b, events)) })
	}
}

func BenchmarkSend(b *testing.B) {
	eachSize(b, func(b *testing.B, c Channel) {
		for b.Loop() {
			if _, err := c.Send(Message{By: "main", Text: "hello"}); err != nil {
				b.Fatal(err)
			}
		}
	})
}

func BenchmarkLastMessage(b *testing.B) {
	eachSize(b, func(b *testing.B, c Channel) {
		for b.Loop() {
			if err := c.Read(b.Context(), Query{Last: 1}, func(*eventlog.Record) {}); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// BenchmarkWake times from the start of an append until a wait has returned.
func BenchmarkWake(b *testing.B) {
	eachSize(b, func(b *testing.B, c Channel) {
		_, _ = c.describe()
		var total time.Duration
		for b.Loop() {
			_, _ = c.Send(Message{By: "main", To: []string{"w"}, Text: "question"})
			sent := make(chan time.Time, 1)
			time.AfterFunc(10*time.Millisecond, func() {
				sent <- time.Now()
				_, _ = c.Send(Message{By: "w", Text: "answer"})
			})
			if err := c.Wait(context.Background(), Wait{As: "main"}, func(*eventlog.Record) {}); err != nil {
				b.Fatal(err)
			}
			total += time.Since(<-sent)
		}
		b.ReportMetric(float64(total.Nanoseconds())/float64(b.N), "ns/op")
	})
}
