package main

import (
	"os"
	"path/filepath"
	"strconv"
)

// A bench is the state of one group. After the first failure to set something
// up its methods do nothing, so that a group reads as a plain script.
type bench struct {
	options
	tools
	dir     string
	folders int

	rows     []row
	err      error
	failures []error // of single trials, which spoil only their own rows
}

func (b *bench) check(err error) {
	if b.err == nil {
		b.err = err
	}
}

// scaled applies --scale to a large size.
func (b *bench) scaled(size int) int { return max(int(float64(size)*b.scale), 1) }

// repository makes a new, empty git repository.
func (b *bench) repository() string {
	dir := b.newPath()
	b.check(os.MkdirAll(dir, 0o777))
	b.do(dir, "git", "init", "--quiet")
	// A clean-up in the background would run beside the timings.
	b.do(dir, "git", "config", "gc.auto", "0")
	b.do(dir, "git", "config", "maintenance.auto", "false")
	return dir
}

// newPath names a folder that does not exist yet.
func (b *bench) newPath() string {
	b.folders++
	return filepath.Join(b.dir, strconv.Itoa(b.folders))
}

func (b *bench) write(dir, name, content string) {
	if b.err == nil {
		file := filepath.Join(dir, name)
		b.check(os.MkdirAll(filepath.Dir(file), 0o777))
		b.check(os.WriteFile(file, []byte(content), 0o666))
	}
}

func (b *bench) append(file, content string) {
	out, err := os.OpenFile(file, os.O_APPEND|os.O_WRONLY, 0)
	if b.check(err); err == nil {
		_, err = out.WriteString(content)
		b.check(err)
		b.check(out.Close())
	}
}

// do runs a program, untimed, and returns what it prints.
func (b *bench) do(dir string, args ...string) string {
	if b.err != nil {
		return ""
	}
	out, err := output(b.command(dir, args...))
	b.check(err)
	return out
}

// settle waits for what has been written to reach the disk, or the next trial
// would pay for it.
func (b *bench) settle() { b.do("", "sync") }

// add puts a row in the table. beside may be nil.
func (b *bench) add(work string, ours, beside *trial, targets ...target) {
	if b.err == nil {
		b.rows = append(b.rows, row{work, ours, beside, targets})
	}
}

// growth times one job at a size and at ten times that, and adds a row for each. job makes the
// trial for a size, and says how the table calls that size. The targets hold for both rows.
func (b *bench) growth(work string, rounds, size int, job func(size int) *trial, targets ...target) {
	one, ten := job(size), job(10*size)
	b.race(rounds, one, ten)
	b.addGrowth(work, one, ten, targets...)
}

// addGrowth adds the rows of two trials that are called by their sizes.
func (b *bench) addGrowth(work string, one, ten *trial, targets ...target) {
	b.add(work+", "+one.name, one, nil, targets...)
	b.add(work+", "+ten.name, ten, one, append([]target{tenfold}, targets...)...)
}

// quickJob times a job at two sizes, and judges the smaller against an empty program.
func (b *bench) quickJob(work string, one, ten *trial, targets ...target) {
	empty := emptyProgram()
	b.race(briefRounds, one, ten, empty)
	b.add(work+", "+one.name, one, empty, targets...)
	b.add(work+", "+ten.name, ten, one, tenfold)
}

func (b *bench) commitAll(dir string) {
	b.do(dir, "git", "add", "--all")
	b.do(dir, "git", "commit", "--quiet", "--allow-empty", "--message", "Go on")
}
