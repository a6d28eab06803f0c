package policy

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"

	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/spec"
	"pgregory.net/rapid"
)

// How Marshal starts the list of agents, and each agent.
const (
	agentsOpening = "\n  \"agents\": ["
	agentOpening  = "\n    {\"name\":"
)

func TestPolicyFindsEachAgentHoweverItIsSaved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"a", "ab", agentsOpening, agentOpening + `"a"`}))
		policy := Policy{Guard: true, Hooks: spec.Hooks{{Event: spec.Stop, Command: text.Draw(t, "command")}}}
		for _, name := range rapid.SliceOfDistinct(text, rapid.ID).Draw(t, "names") {
			tools := rapid.SampledFrom([][]string{nil, {}, {"Read"}}).Draw(t, "tools")
			policy.Agents = append(policy.Agents, AgentPolicy{Name: name, Tools: tools, Context: text.Draw(t, "context")})
		}
		written := policy.Marshal()
		var formatted bytes.Buffer
		if err := json.Indent(&formatted, written, "", "  "); err != nil {
			t.Fatal(err)
		}
		var keys map[string]any
		_ = json.Unmarshal(written, &keys)
		sorted, _ := json.Marshal(keys) // on one line, with the agents first
		crlf, marked := bytes.ReplaceAll(written, []byte("\n"), []byte("\r\n")), append([]byte("\ufeff"), written...)
		for _, data := range [][]byte{written, formatted.Bytes(), sorted, crlf, marked} {
			read, err := parsePolicy(data)
			if err != nil || !read.Guard || !reflect.DeepEqual(read.Hooks, policy.Hooks) {
				t.Fatalf("got %+v, %v from %s", read, err, data)
			}
			if all, err := read.AllAgents(); err != nil || !reflect.DeepEqual(all, policy.Agents) || len(read.Agents) > 0 {
				t.Fatalf("got %+v, %v, with %d decoded early, from %s", all, err, len(read.Agents), data)
			}
			for _, want := range policy.Agents {
				if got, err := read.Agent(want.Name); err != nil || !reflect.DeepEqual(got, want) {
					t.Fatalf("got %+v, %v, want %+v", got, err, want)
				}
			}
		}
	})
}

func TestPolicyThatIsCutOrInConflictIsDamaged(t *testing.T) {
	whole := Policy{Agents: []AgentPolicy{{Name: "a"}, {Name: "b"}}}.Marshal()
	conflict := bytes.Replace(whole, []byte(`      "name"`), []byte("<<<<<<< HEAD\n      \"name\""), 1)
	if _, err := parsePolicy(conflict); err == nil {
		t.Error("a conflict was read as a policy")
	}
	for end := range len(whole) - 1 {
		if _, err := parsePolicy(whole[:end]); err == nil {
			t.Errorf("%q was read as a policy", whole[:end])
		}
	}
}

func FuzzPolicy(f *testing.F) {
	f.Add(Policy{Agents: []AgentPolicy{{Name: "a", Tools: []string{}}}}.Marshal(), "a")
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		before := bytes.Clone(data)
		if policy, err := parsePolicy(data); err == nil {
			_, _ = policy.Agent(name)
		}
		if !bytes.Equal(data, before) {
			t.Error("reading changed the input")
		}
	})
}
