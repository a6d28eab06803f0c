package task

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
	"time"
)

const churnVariable = "TASK_TEST_CHURN"

func TestMain(m *testing.M) {
	if root := os.Getenv(churnVariable); root != "" {
		churn(Open(root))
	}
	m.Run()
}

var noSteps = ArchiveSteps{
	Allow:    func(*Task) error { return nil },
	Announce: func(*Task) {},
	Commit:   func(*Task, []string) error { return nil },
}

// churn takes tasks through their life until it is killed, and prints each one
// that it knows to be created.
func churn(s *Store) {
	for {
		t, err := s.Create(Draft{Title: "child", Assignee: "ada", BaseBranch: "main", Parent: "parent", Session: "key"})
		if err != nil {
			panic(err)
		}
		fmt.Println(t.Name)
		_, _ = s.Start(t.Dir, "key", false)
		_, _ = s.SetMeta("parent", t.Name, "seen")
		_, _ = s.Archive(t.Dir, noSteps)
	}
}

func TestKillLosesNothing(t *testing.T) {
	s := storeWith(t, map[string]string{Dir + "/parent/task.json": `{"title": "kept"}`})
	random := rand.New(rand.NewPCG(1, 2))
	var created []string
	for range 40 {
		cmd := exec.Command(os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), churnVariable+"="+s.Root), os.Stderr
		out, err := cmd.StdoutPipe()
		check(t, err)
		check(t, cmd.Start())
		lines := bufio.NewScanner(out)
		if !lines.Scan() {
			t.Fatal("the store was left unusable")
		}
		time.Sleep(time.Duration(random.IntN(4000)) * time.Microsecond)
		check(t, cmd.Process.Kill())
		for more := true; more; more = lines.Scan() {
			created = append(created, lines.Text())
		}
		_ = cmd.Wait() // it was killed
	}
	for _, task := range s.List() {
		if check(t, task.Err); task.Done() || task.Name == "parent" && task.Title != "kept" {
			t.Errorf("an active task is %+v", task)
		}
	}
	for _, name := range created {
		_, _ = s.Archive(name, noSteps) // refused if it was finished before
		if task := s.Read(Open(s.Root).archivedDir(name)); !task.Is(Completed) || task.Title != "child" {
			t.Errorf("after a retry %s is %+v", name, task)
		}
	}
	if current := s.Current("key"); current.Stale || current.Err != nil {
		t.Errorf("the conversation is left with %+v", current)
	}
}
