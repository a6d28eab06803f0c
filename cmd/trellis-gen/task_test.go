package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

func init() {
	addProgram("show-dated", func() { showDated(os.Args[1]) })
	addProgram("show-task", showTaskFile)
	addProgram("write-task", writeTaskFile)
	addProgram("in-parallel", runInParallel)
}

// showDated prints a file with TODAY for today's date, and a last line end.
func showDated(file string) {
	data, err := os.ReadFile(file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(strings.ReplaceAll(strings.TrimSuffix(string(data), "\n"), time.Now().Format(time.DateOnly), "TODAY"))
}

// showTaskFile is "show-task SLUG FILE", for a task whose folder holds a date.
func showTaskFile() {
	active, _ := filepath.Glob(filepath.Join(".trellis/tasks", "??-??-"+os.Args[1], os.Args[2]))
	archived, _ := filepath.Glob(filepath.Join(".trellis/tasks/archive/*", "??-??-"+os.Args[1], os.Args[2]))
	showDated(append(active, archived...)[0])
}

// writeTaskFile is "write-task SLUG FILE TEXT", for an active task of this checkout.
func writeTaskFile() {
	dirs, _ := filepath.Glob(".trellis/tasks/??-??-" + os.Args[1])
	if err := os.WriteFile(filepath.Join(dirs[0], os.Args[2]), []byte(os.Args[3]+"\n"), 0o666); err != nil {
		log.Fatal(err)
	}
}

// runInParallel is "in-parallel COUNT PROGRAM ARGS...", with each run's number for {}, and its
// remainder by four for {4}.
func runInParallel() {
	count, _ := strconv.Atoi(os.Args[1])
	var runs errgroup.Group
	for i := range count {
		cmd := exec.Command(os.Args[2])
		for _, arg := range os.Args[3:] {
			cmd.Args = append(cmd.Args, strings.NewReplacer("{}", strconv.Itoa(i), "{4}", strconv.Itoa(i%4)).Replace(arg))
		}
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		runs.Go(cmd.Run)
	}
	if err := runs.Wait(); err != nil {
		log.Fatal(err)
	}
}
