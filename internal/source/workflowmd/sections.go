package workflowmd

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

// Heading levels carry meaning in workflow.md.
const (
	phaseLevel = 2
	stepLevel  = 4
)

// The folded titles of the sections that have a job.
const (
	indexTitle    = "phaseindex"
	routingTitle  = "skillrouting"
	excusesTitle  = "donotskipskills"
	commandsTitle = "tasksystem"
)

// heading returns the level and title of a heading line, or level 0.
func (l workflowLine) heading() (level int, title string) {
	line := l.prose()
	title = strings.TrimLeft(line, "#")
	if level = len(line) - len(title); level == 0 || title == strings.TrimSpace(title) {
		return 0, ""
	}
	return level, strings.TrimSpace(title)
}

// section returns the lines from the heading that starts p up to the next
// heading of its level or above.
func (p Passage) section() Passage {
	own, _ := p[0].heading()
	return p.until(func(line workflowLine) bool {
		level, _ := line.heading()
		return level != 0 && level <= own
	})
}

// until returns p up to the first line, past its first, that ends it.
func (p Passage) until(ends func(workflowLine) bool) Passage {
	if i := slices.IndexFunc(p[1:], ends); i >= 0 {
		return p[:i+1]
	}
	return p
}

func (p Passage) holds(line workflowLine) bool {
	return len(p) > 0 && p[0].number <= line.number && line.number <= p[len(p)-1].number
}

func (p *workflowParser) readSections(lines Passage) {
	var guide Passage
	for i, line := range lines {
		level, title := line.heading()
		if level == 0 {
			continue
		}
		switch folded := text.FoldName(title); {
		case strings.HasPrefix(folded, indexTitle) && level <= phaseLevel && p.Index == nil:
			p.Index = lines[i:].until(startsPhaseLevel)
		case hasAnyPrefix(folded, routingTitle, excusesTitle, commandsTitle):
			if strings.HasPrefix(folded, routingTitle) {
				p.readRoutes(lines[i:].section())
			}
			if !p.Index.holds(line) && !guide.holds(line) {
				guide = lines[i:].section()
				p.Guides = append(p.Guides, guide)
			}
		case level == phaseLevel:
			p.readPhase(lines[i:].section(), title)
		}
	}
	p.placeStates(lines)
}

func startsPhaseLevel(line workflowLine) bool {
	level, _ := line.heading()
	return level != 0 && level <= phaseLevel
}

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(s, prefix) })
}

func (p *workflowParser) readPhase(section Passage, title string) {
	phase := Phase{ID: phaseID(title), Title: title, Text: section}
	for i, line := range section {
		level, title := line.heading()
		if id, title := cutStepID(title); level == stepLevel && id != "" {
			phase.Steps = append(phase.Steps, Step{ID: id, Title: title, Text: section[i:].until(endsStep)})
		}
	}
	if phase.ID == "" && phase.Steps != nil {
		phase.ID = phaseOfStep(phase.Steps[0].ID)
	}
	if phase.ID != "" {
		p.Phases = append(p.Phases, phase)
	}
}

func endsStep(line workflowLine) bool {
	level, _ := line.heading()
	return level == stepLevel || line.prose() == "---"
}

// phaseID returns the X of a title "Phase X: …", or "".
func phaseID(title string) string {
	const word = "phase"
	if len(title) < len(word) || !strings.EqualFold(title[:len(word)], word) {
		return ""
	}
	rest := strings.TrimSpace(title[len(word):])
	id := leadingID(rest)
	if !strings.ContainsFunc(id, unicode.IsDigit) && (len(id) > 1 || len(word)+len(rest) == len(title)) {
		return "" // a word, as in "Phase Index" or "Phases"
	}
	return id
}

// cutStepID splits a title such as "1A.2 Research". The id is "" if the title
// starts with none.
func cutStepID(title string) (id, rest string) {
	id = leadingID(title)
	if !strings.Contains(id, ".") || !strings.ContainsFunc(id, unicode.IsDigit) {
		return "", title
	}
	return id, strings.TrimSpace(strings.TrimLeft(title[len(id):], ".:："))
}

func phaseOfStep(id string) string {
	phase, _, _ := strings.Cut(id, ".")
	return phase
}

// leadingID returns the ASCII letters, digits and inner dots that start s.
func leadingID(s string) string {
	rest := strings.TrimLeftFunc(s, func(r rune) bool {
		return r == '.' || r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
	})
	return strings.TrimRight(s[:len(s)-len(rest)], ".")
}

// placeStates notes the phase heading that each state block stands under.
func (p *workflowParser) placeStates(lines Passage) {
	phase := ""
	for i := range p.States {
		state := &p.States[i]
		for ; len(lines) > 0 && lines[0].number < state.tag.number; lines = lines[1:] {
			if level, title := lines[0].heading(); level != 0 && level < stepLevel {
				phase = phaseID(title)
			}
		}
		state.Phase = phase
	}
}

// readRoutes reads the tables of a routing section. The skills are in the
// column headed "Skill", else in the last.
func (p *workflowParser) readRoutes(section Passage) {
	var header []string
	for _, line := range section {
		row := line.prose()
		if !strings.Contains(row, "|") {
			if line.kind == proseLine {
				header = nil
			}
			continue
		}
		cells := strings.Split(strings.Trim(strings.ReplaceAll(row, `\|`, ""), "|"), "|")
		if header == nil {
			header = cells
			continue
		}
		column := slices.IndexFunc(
			header[:min(len(header), len(cells))],
			func(title string) bool { return text.FoldName(title) == "skill" },
		)
		if column < 0 {
			column = len(cells) - 1
		}
		at := line.position()
		at.Col = 1 + utf8.RuneCountInString(line.text[:max(strings.LastIndex(line.text, strings.TrimSpace(cells[column])), 0)])
		for _, name := range namesInCell(cells[column]) {
			p.Routes = append(p.Routes, Route{Skill: name, At: at})
		}
	}
}

// namesInCell returns the words that a cell puts in backticks or, if it has
// none, the words of a plain list. A sentence names nothing.
func namesInCell(cell string) (names []string) {
	candidates := strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune(",，、→+", r) })
	if spans := strings.Split(cell, "`"); len(spans) > 2 {
		candidates = nil
		for i := 1; i < len(spans); i += 2 {
			candidates = append(candidates, spans[i])
		}
	}
	for _, name := range candidates {
		name = strings.Trim(name, " \t*/$")
		if leadingID(name) != "" && !strings.ContainsAny(name, " \t.") {
			names = append(names, name)
		}
	}
	return names
}
