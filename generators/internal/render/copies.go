package render

import (
	"slices"
	"strings"
	"sync"

	"github.com/trellis-gen/trellis-gen/generators/internal/link"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/spec"
)

// choosers decide where each kind of item goes. A text may refer to an item of any kind, so each
// renderer has them all, and makes one when it first needs it.
type choosers struct {
	agents, skills func() *place.Chooser
	commands       func() chooserPair
	rules          func() *ruleWriter
}

func (r *renderer) newChoosers() choosers {
	return choosers{
		agents: sync.OnceValue(r.agentChooser),
		skills: sync.OnceValue(func() *place.Chooser { return r.NewChooser(r.skillLocations()) }),
		commands: sync.OnceValue(func() chooserPair {
			return chooserPair{borrowing: r.commandChooser(true), own: r.commandChooser(false)}
		}),
		rules: sync.OnceValue(func() *ruleWriter {
			r.findFolderRules()
			return r.rootRuleWriter()
		}),
	}
}

// A ruleIndex has the flat name of each rule, and the rest of its model.
type ruleIndex struct {
	names  map[string]bool
	byItem map[*spec.Item]*spec.Rule
}

func indexRules(project *spec.Project) ruleIndex {
	index := ruleIndex{make(map[string]bool, len(project.Rules)), make(map[*spec.Item]*spec.Rule, len(project.Rules))}
	for _, rule := range project.Rules {
		index.names[flatName(rule.Name)], index.byItem[&rule.Item] = true, rule
	}
	return index
}

// place chooses an item's locations. Those that the team chose come first.
func (r *renderer) place(item *spec.Item) (*place.Choice, keptFiles) {
	switch item.Kind {
	case spec.KindSkill:
		if item.Folder != "" {
			return r.placeFolderSkill(item)
		}
		kept := r.keptSkills(item)
		return r.choosers.skills().Choose(r.Audience(item), kept.locations...), kept
	case spec.KindAgent:
		kept := r.keptTargets(item)
		return r.choosers.agents().Choose(r.Audience(item), kept.locations...), kept
	case spec.KindCommand:
		kept := r.keptTargets(item)
		return r.chooserFor(item, r.choosers.commands()).Choose(r.Audience(item), kept.locations...), kept
	default:
		return r.choosers.rules().place(r.ruleIndex.byItem[item])
	}
}

// copiesOf lists the files that an item has to itself, for the link stage.
func (r *renderer) copiesOf(item *spec.Item) (copies []link.Copy) {
	if rule := r.ruleIndex.byItem[item]; rule != nil && item.Folder != "" {
		for _, file := range item.Places {
			copies = append(copies, link.Copy{Path: file, Kept: true})
		}
		if rule.Local.Activation == spec.Always { // most clients get it inside an instruction file
			return copies
		}
	}
	choice, kept := r.place(item)
	for i, s := range choice.Locations {
		switch file := kept.pathAt(i); {
		case item.Kind == spec.KindSkill && file != "":
			copies = append(copies, link.Copy{Path: file, For: choice.Served[i], Kept: true})
		case item.Kind == spec.KindSkill:
			folder, _ := r.skillNames(item, s.Readers&r.Audience(item))
			copies = append(copies, link.Copy{Path: s.Path + "/" + folder + "/" + skillFile, For: choice.Served[i]})
		case s.Target != nil:
			d := &draft{r: r, item: item, at: s, platforms: choice.Served[i], name: r.nameAt(item, s, file), kept: file}
			copies = append(copies, d.asCopy())
		}
	}
	if rule := r.ruleIndex.byItem[item]; rule != nil && rule.Activation != spec.Always && choice.Unserved != 0 {
		copies = append(copies, r.pointedCopy(rule, choice.Unserved))
	}
	return copies
}

// nameAt is the name of an agent, a command or a rule in a location.
func (r *renderer) nameAt(item *spec.Item, s *place.Location, kept string) string {
	name := item.Name
	if item.Kind == spec.KindAgent {
		name = agentName(item, s, kept)
	}
	switch {
	case s.Target.As == spec.KindSkill:
		return skillName(name)
	case s.Target.As == spec.KindRule && item.Kind == spec.KindCommand && r.ruleIndex.names[flatName(name)]:
		return name + commandSuffix
	}
	return name
}

func (d *draft) asCopy() link.Copy {
	target := d.at.Target
	file := link.Copy{Path: d.path(), For: d.platforms, Kept: d.kept != "", Called: d.name}
	if d.item.Kind == spec.KindCommand && d.kept != "" {
		file.Called, _ = target.NameIn(d.kept)
	} else if d.item.Kind == spec.KindCommand && strings.Contains(target.Path, "{flat}") {
		file.Called = flatName(d.name)
	}
	if d.item.Kind == spec.KindRule || d.item.Kind == spec.KindInstructions {
		file.AlwaysOn = d.item.Folder == "" && d.r.ruleIndex.byItem[d.item].Activation == spec.Always
		file.Importers = d.r.Where(func(p *platforms.Platform) bool { return p.Rule.Imports && slices.Contains(d.platforms, p.Name) })
	}
	return file
}
