package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

const megabyte = 1_000_000

// A row is one trial of ours, with what it is compared to and judged by.
type row struct {
	work         string
	ours, beside *trial
	targets      []target
}

// A target is a promise about a row.
type target struct {
	text  string
	holds func(row) bool
	// relative marks a target that compares our time with another trial's.
	relative bool
}

func (r row) ratio() float64 { return float64(r.ours.median()) / float64(r.beside.median()) }

func fasterBy(factor float64) target {
	return target{fmt.Sprintf("≥ %g× faster", factor), func(r row) bool { return 1/r.ratio() >= factor }, true}
}

func atMost(factor float64) target {
	return target{fmt.Sprintf("≤ %g×", factor), func(r row) bool { return r.ratio() <= factor }, true}
}

func within(limit time.Duration) target {
	return target{text: fmt.Sprintf("≤ %d ms", limit.Milliseconds()), holds: func(r row) bool { return r.ours.median() <= limit }}
}

func under(megabytes int64) target {
	return target{
		text:  fmt.Sprintf("< %d MB", megabytes),
		holds: func(r row) bool { return r.ours.peak > 0 && r.ours.peak < megabytes*megabyte },
	}
}

// tenfold is the target for ten times the input.
var tenfold = atMost(12)

func printTable(out io.Writer, title string, rows []row) {
	fmt.Fprintf(out, "\n### %s\n\n| Work | Time, memory | Beside | Ratio | Target | Holds |\n"+
		"| --- | --- | --- | --- | --- | --- |\n", title)
	for _, r := range rows {
		fmt.Fprintf(out, "| %s |\n", strings.Join(r.cells(), " | "))
	}
}

func (r row) cells() []string {
	var beside, ratio string
	compared := r.beside != nil && r.beside.err == nil && r.ours.err == nil
	if r.beside != nil {
		beside = r.beside.name + ": " + r.beside.result()
	}
	if compared && r.ratio() < 1 {
		ratio = fmt.Sprintf("%.1f× faster", 1/r.ratio())
	} else if compared {
		ratio = fmt.Sprintf("%.1f×", r.ratio())
	}
	var targets, verdicts []string
	for _, t := range r.targets {
		verdict := "**no**"
		if r.ours.err != nil || t.relative && !compared {
			verdict = "not measured"
		} else if t.holds(r) {
			verdict = "yes"
		}
		targets, verdicts = append(targets, t.text), append(verdicts, verdict)
	}
	return []string{r.work, r.ours.result(), beside, ratio, strings.Join(targets, ", "), strings.Join(verdicts, ", ")}
}

func (t *trial) result() string {
	// Below this a peak may be the launcher's own.
	const leastPeak = 6 * megabyte
	var parts []string
	switch took := t.median(); {
	case t.err != nil:
		return "failed"
	case took >= time.Second:
		parts = append(parts, fmt.Sprintf("%.2f s", took.Seconds()))
	case took >= 100*time.Millisecond:
		parts = append(parts, fmt.Sprintf("%d ms", took.Milliseconds()))
	case took > 0:
		parts = append(parts, fmt.Sprintf("%.3g ms", took.Seconds()*1000))
	}
	if t.peak >= leastPeak {
		parts = append(parts, fmt.Sprintf("%.0f MB", float64(t.peak)/megabyte))
	}
	return strings.Join(parts, ", ")
}

// count writes a number with commas, and its noun.
func count(n int, noun string) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + " " + noun
}
