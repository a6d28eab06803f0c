package golden

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/pelletier/go-toml/v2"
	"github.com/trellis-gen/trellis-gen/generators"
	_ "github.com/trellis-gen/trellis-gen/internal/seeded"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

// parseBack reads an output with a strict parser. A Markdown body is under "body".
func parseBack(file, content string) (map[string]any, error) {
	values := map[string]any{}
	switch path.Ext(file) {
	case ".json", ".jsonc":
		return values, json.Unmarshal([]byte(content), &values)
	case ".toml":
		return values, toml.Unmarshal([]byte(content), &values)
	case ".yaml":
		return values, yaml.Unmarshal([]byte(content), &values)
	}
	values["body"] = content
	if rest, ok := strings.CutPrefix(content, "---\n"); ok {
		var header string
		header, rest, _ = strings.Cut(rest, "\n---\n")
		values["body"] = strings.TrimPrefix(rest, "\n")
		// Cursor's globs are bare on purpose.
		lines := slices.DeleteFunc(strings.Split(header, "\n"), func(line string) bool {
			return path.Ext(file) == ".mdc" && strings.HasPrefix(line, "globs: ")
		})
		return values, yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &values)
	}
	return values, nil
}

// checkText compares an item's output with its source, unless a change to it was reported.
func checkText(output *generators.Output, file *generators.File) error {
	content, err := file.Bytes()
	if err != nil {
		return err
	}
	values, err := parseBack(file.Path, string(content))
	if err != nil || file.Item == nil || file.Verbatim || path.Ext(file.Path) == ".yaml" {
		return err
	}
	item := file.Item
	if got, ok := values["description"]; ok && item.Description != "" && got != item.Description && got != text.OneLine(item.Description) {
		return fmt.Errorf("description = %q, want %q", got, item.Description)
	}
	want, _ := item.Body.For(file.Platforms[0])
	respelled := slices.ContainsFunc(output.Losses, func(loss generators.Loss) bool {
		return loss.Source == item.Source && strings.Contains(loss.Detail, "is respelled")
	})
	if want == "" || respelled || strings.Contains(want, "$ARGUMENTS") {
		return nil // the goldens show these
	}
	for _, value := range values {
		if got, _ := value.(string); withoutPreface(got) == want {
			return nil
		}
	}
	return fmt.Errorf("no value is the source's text %q:\n%s", want, content)
}

func TestOutputsParseBackToTheSourcesText(t *testing.T) {
	for _, g := range goldens() {
		project, written := g.generate(t)
		for file, content := range written {
			if _, err := parseBack(file, content); err != nil {
				t.Errorf("%s/%s: %v", g.dir(), file, err)
			}
		}
		for _, file := range project.Output.Files {
			if err := checkText(project.Output, file); err != nil {
				t.Errorf("%s/%s: %v", g.dir(), file.Path, err)
			}
		}
	}
}

func TestAnyTextSurvivesEveryPlatformsEncoding(t *testing.T) {
	all, _ := platforms.Open(nil).Every()
	awkward := rapid.SampledFrom([]string{
		`"`, `"""`, "'''", `\`, "\n", "\n---\n", "---", "\t", " #", ": ", "{{", "null", "no", "1e3", "~", "- ", " ", ",",
		"\x1b", "\x7f", "\u0085", "\u2028", "\ufffe", "\u3000", "中", "🙂", "<&>", "[", "%", "`",
	})
	piece := rapid.OneOf(awkward, rapid.StringMatching(`[^\x00\r$!]{0,4}`))
	anyText := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		description := strings.TrimSpace(anyText.Draw(t, "description"))
		if description == "" {
			description = "none"
		}
		item := fmt.Appendf(nil, "---\ndescription: %+q\n---\nx%s", description, anyText.Draw(t, "body"))
		source := fstest.MapFS{}
		for _, file := range []string{"agents/a.md", "skills/s/SKILL.md", "commands/c.md"} {
			source[trellisdir.Name+"/"+file] = &fstest.MapFile{Data: item}
		}
		source[trellisdir.Name+"/rules/r.md"] = &fstest.MapFile{Data: append([]byte("---\npaths: '*.go'"), item[3:]...)}
		project, problems := spec.Load(source)
		output, unrendered := generators.Render(project, all, nil)
		if problems.Add(unrendered...); problems.HasErrors() || project.Agents[0].Description != description {
			t.Fatalf("read %q: %v", project.Agents[0].Description, problems)
		}
		for _, file := range output.Files {
			if err := checkText(output, file); err != nil {
				t.Fatalf("%s: %v", file.Path, err)
			}
		}
	})
}

// withoutPreface returns a generated agent's prompt as its source has it.
func withoutPreface(prompt string) string {
	if _, own, ok := strings.Cut(prompt, "</trellis-gen>\n\n"); ok {
		return own
	}
	return prompt
}
