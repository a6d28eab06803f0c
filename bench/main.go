// Command bench times trellis-gen as users run it, a whole process at a time,
// beside rulesync and beside the floor of each job, and prints a Markdown table.
//
// Run it from the repository, on an idle Linux or macOS machine:
//
//	go run ./bench
//	go run ./bench --groups tasks,guard --scale 0.1 --seed 3
//
// It needs git, grep and ps, and for rulesync, npm with Node 22 or later.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// A group is a set of rows that share their workloads.
type group struct {
	name, title string
	run         func(*bench)
}

var groups = []group{
	{"generate", "Generate", generateGroup},
	{"source", "Other commands on the source", sourceGroup},
	{"large-files", "Assets and packs", largeFilesGroup},
	{"scopes", "Folders, scoped text and personal sources", scopesGroup},
	{"tasks", "Hooks and tasks", tasksGroup},
	{"guard", "Guardrails", guardGroup},
	{"channel", "Channels", channelGroup},
	{"mem", "Conversation search", memGroup},
}

type options struct {
	groups   []string
	seed     uint64
	scale    float64
	rulesync bool
	keep     bool
}

func main() {
	var err error
	switch filepath.Base(os.Args[0]) {
	case launcherName:
		err = launch(os.Args[1], os.Args[2:])
	case workerName:
		err = idleWorker()
	default:
		err = run(parseFlags())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func groupNames() (names []string) {
	for _, g := range groups {
		names = append(names, g.name)
	}
	return names
}

func parseFlags() (o options) {
	pflag.StringSliceVar(&o.groups, "groups", groupNames(), "the `GROUPS` to run")
	pflag.Uint64Var(&o.seed, "seed", 7, "the `NUMBER` that the workloads are drawn from")
	pflag.Float64Var(&o.scale, "scale", 1, "shrink or grow the large workloads by `FACTOR`; the targets are for 1")
	pflag.BoolVar(&o.rulesync, "rulesync", true, "install rulesync "+rulesyncVersion+" in bench/.tools and compare with it")
	pflag.BoolVar(&o.keep, "keep", false, "keep the workloads, to profile on them")
	pflag.Parse()
	return o
}

func run(o options) error {
	for _, name := range o.groups {
		if !slices.Contains(groupNames(), name) {
			return fmt.Errorf("unknown group %q; use %s", name, strings.Join(groupNames(), ", "))
		}
	}
	dir, err := os.MkdirTemp("", "trellis-bench-")
	if err != nil {
		return err
	}
	if o.keep {
		fmt.Fprintln(os.Stderr, "workloads are kept in", dir)
	} else {
		defer os.RemoveAll(dir)
	}
	o.rulesync = o.rulesync && (slices.Contains(o.groups, "generate") || slices.Contains(o.groups, "source"))
	kit, err := installTools(dir, o.rulesync)
	if err != nil {
		return err
	}
	fmt.Printf("Whole-process medians of interleaved runs: %s/%s, %d cores, %s, seed %d, scale %g.\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), o.seed, o.scale)
	var failures []error
	for _, g := range groups {
		if !slices.Contains(o.groups, g.name) {
			continue
		}
		b := &bench{options: o, tools: kit, dir: filepath.Join(dir, g.name)}
		g.run(b)
		printTable(os.Stdout, g.title, b.rows)
		if err := errors.Join(append(b.failures, b.err)...); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", g.name, err))
		}
	}
	return errors.Join(failures...)
}
