package channel

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"pgregory.net/rapid"
)

func TestManyQueuesFillAsEachWouldAlone(t *testing.T) {
	c := At(t.TempDir())
	rapid.Check(t, func(t *rapid.T) {
		const workers = 12
		someone := func() string { return fmt.Sprint("w", rapid.IntRange(0, workers).Draw(t, "worker")) }
		var lines strings.Builder
		for seq := 1; seq <= 40; seq++ {
			event := rapid.SampledFrom([]string{
				`"message","by":"main","origin":"cli"`,
				`"message","by":"main","to":["` + someone() + `","` + someone() + `"]`,
				`"interrupt_requested","by":"main","worker":"` + someone() + `"`,
				fmt.Sprintf(`"undeliverable","by":"main","targetWorker":%q,"messageSeq":%d`, someone(), seq-1),
			}).Draw(t, "event")
			fmt.Fprintf(&lines, `{"kind":%s,"seq":%d,"ts":"2026-03-02T10:00:02.114Z"}`+"\n", event, seq)
		}
		if err := os.WriteFile(c.Path(), []byte(lines.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		log, err := c.Open()
		if err != nil {
			t.Fatal(err)
		}
		defer log.Close()
		together, alone := map[string]*Queue{}, map[string]*Queue{}
		for i := range int64(workers) {
			queue := Queue{name: fmt.Sprint("w", i), broadcasts: i%2 == 0, cursor: 2 * i, spawnSeq: 10}
			together[queue.name], alone[queue.name] = new(queue), &queue
			for record := range log.Forward(queue.Start(log)) {
				queue.Consider(record)
			}
		}
		if fillQueues(log, together); !reflect.DeepEqual(together, alone) {
			t.Fatalf("the queues differ for:\n%s", &lines)
		}
	})
}
