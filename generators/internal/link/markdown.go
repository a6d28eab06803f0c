package link

import (
	"iter"
	"strings"
)

// Lines yields each line of a Markdown text, and whether it lies between the two lines of a code fence.
func Lines(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		open := ""
		for line := range strings.Lines(text) {
			fence, info := fenceOf(line)
			inside := open != ""
			if !inside {
				open = fence
			} else if info == "" && strings.HasPrefix(fence, open) {
				open, inside = "", false
			}
			if !yield(line, inside) {
				return
			}
		}
	}
}

// fenceOf returns the fence that a line starts with, if any, and the rest of the line.
func fenceOf(line string) (fence, info string) {
	line = strings.TrimLeft(line, " \t>")
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return "", ""
	}
	info = strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") { // code within a line
		return "", ""
	}
	return line[:len(line)-len(info)], strings.TrimSpace(info)
}

// codeSpans returns where a line has code between equal runs of backticks.
func codeSpans(line string) (spans [][2]int) {
	var runs [][2]int
	left := map[int]int{} // how many runs of each length are still to come
	for at := range indexes(line, "`") {
		if last := len(runs) - 1; last >= 0 && runs[last][1] == at {
			runs[last][1]++
		} else {
			runs = append(runs, [2]int{at, at + 1})
		}
	}
	for _, run := range runs {
		left[run[1]-run[0]]++
	}
	start, open := 0, 0
	for _, run := range runs {
		length := run[1] - run[0]
		if left[length]--; open == length {
			spans, open = append(spans, [2]int{start, run[1]}), 0
		} else if open == 0 && left[length] > 0 {
			start, open = run[0], length
		}
	}
	return spans
}
