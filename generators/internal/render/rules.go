package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/link"
	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/generators/internal/place"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// The costs of a location. Each outweighs any number of the one before it.
const (
	// usualCost is that of an instruction file for instructions, and of a rule folder for a rule.
	usualCost = 1
	// secondBestCost is that of a rule folder for instructions, and of an instruction file for a rule.
	secondBestCost = 1000
	// lastResortCost is that of a rule folder which its client does not always load.
	lastResortCost = 1000 * secondBestCost
)

// A ruleWriter puts instructions and rules in rule folders and instruction files.
type ruleWriter struct {
	r            *renderer
	routes       []route
	instructions *place.Chooser
	rules        map[spec.Activation]chooserPair
	pointers     *place.Chooser
	// fromShared is the platforms that need the shared file, since it holds text for them.
	fromShared place.Set
	pointed    map[string][]string // the pointer lines, by instruction file
}

func (r *renderer) rules() {
	if len(r.Project.Rules) == 0 {
		r.countInstructions(r.routes(0))
		return
	}
	writer := r.choosers.rules()
	for _, rule := range r.Project.Rules {
		if rule.Local.Activation != spec.Always { // a whole folder's text comes next
			writer.write(rule)
		}
	}
	writer.folderRules()
	for _, s := range writer.pointers.Locations {
		if lines := writer.pointed[s.Path]; lines != nil {
			block := r.openBlock(s.Path)
			block.Parts = append(block.Parts, output.Part{Text: "## Rules to read when they apply\n\n" +
				"Read a rule before you do the work that it is for, unless it is already in your context.\n\n" + strings.Join(lines, "")})
		}
	}
	for _, via := range writer.routes {
		r.connect(via, writer.fromShared&r.Only(via.platform) != 0)
	}
	r.countInstructions(writer.routes)
}

func (r *renderer) newRuleWriter(ownCopy place.Set) *ruleWriter {
	routes := r.toFallbacks(r.routes(ownCopy))
	writer := &ruleWriter{r: r, routes: routes, rules: map[spec.Activation]chooserPair{}, pointed: map[string][]string{}}
	ruleLocations := func(activation spec.Activation, borrow bool, cost int) []*place.Location {
		locations := r.targetLocations(
			func(p *platforms.Platform) *platforms.Target {
				if slices.Contains(p.Rule.Activations, activation) {
					return &p.Rule
				}
				return nil
			},
			func(p *platforms.Platform) []string { return p.Rule.AlsoReads },
			borrow)
		for _, s := range locations {
			s.Cost = cost
			if s.Target.LastResort {
				s.Cost = lastResortCost
			}
		}
		return locations
	}
	writer.pointers = r.NewChooser(r.instructionLocations(writer.routes, usualCost))
	writer.instructions = r.NewChooser(slices.Concat(writer.pointers.Locations, ruleLocations(spec.Always, true, secondBestCost)))
	for _, activation := range []spec.Activation{spec.Always, spec.OnPaths, spec.OnRequest} {
		var files []*place.Location
		if activation == spec.Always {
			files = r.instructionLocations(writer.routes, secondBestCost)
		}
		writer.rules[activation] = chooserPair{
			borrowing: r.NewChooser(slices.Concat(ruleLocations(activation, true, usualCost), files)),
			own:       r.NewChooser(slices.Concat(ruleLocations(activation, false, usualCost), files)),
		}
	}
	return writer
}

func (w *ruleWriter) place(rule *spec.Rule) (*place.Choice, keptFiles) {
	if rule.Folder != "" {
		return w.placeOfFolder(rule)
	}
	audience := w.r.Audience(&rule.Item)
	if rule.Kind == spec.KindInstructions {
		kept := w.keptInstructions(&rule.Item)
		return w.instructions.Choose(audience, kept.locations...), kept
	}
	kept := w.r.keptTargets(&rule.Item)
	return w.r.chooserFor(&rule.Item, w.rules[rule.Activation]).Choose(audience, kept.locations...), kept
}

// needOwnCopy returns the platforms that should not read the shared instruction
// file: it holds text that is not for them or that differs for them, or a file
// of their own would hide it.
func (w *ruleWriter) needOwnCopy() (ownCopy place.Set) {
	for _, rule := range w.r.Project.Rules {
		if rule.Activation != spec.Always {
			continue
		}
		choice, _ := w.place(rule)
		for i, via := range w.routes {
			uses := func(file string) bool {
				return slices.ContainsFunc(choice.Locations, func(s *place.Location) bool { return s.Path == file })
			}
			foreign := uses(via.shared) && (!rule.Targets(via.platform.Name) || rule.Body.PerPlatform())
			hides := via.platform.Instructions.Bridge != "" || w.r.within != nil && via.platform.Folders.HidesAbove
			if via.shared != "" && (foreign || uses(via.file) && hides) {
				ownCopy |= 1 << i
			}
		}
	}
	return ownCopy
}

func (w *ruleWriter) write(rule *spec.Rule) {
	chosen, kept := w.place(rule)
	r, choice := w.r, *chosen
	var unscoped place.Set
	if rule.Activation != spec.Always {
		unscoped, choice.Unserved = choice.Unserved, 0
	}
	r.reportChoice(&rule.Item, &choice)
	for i, s := range choice.Locations {
		file := w.writeCopy(rule, s, choice.Served[i], kept.pathAt(i))
		if rule.Activation == spec.OnPaths {
			r.Deliver(output.ScopedText{Item: &rule.Item, File: file, Globs: rule.Paths, Own: platforms.AsRule},
				s.Readers&r.Audience(&rule.Item))
		}
	}
	if unscoped != 0 {
		w.point(rule, unscoped)
	}
}

// writeCopy puts a rule in one location, and returns the file. Kept is its place there, if it has one.
func (w *ruleWriter) writeCopy(rule *spec.Rule, s *place.Location, served []string, kept string) (file string) {
	if s.Target == nil {
		w.inline(rule, s, served, kept != "")
		return s.Path
	}
	r := w.r
	d := r.newDraft(&rule.Item, s, served, kept)
	if d.rule = rule; d.kept == "" {
		d.body = r.escape(&rule.Item, spec.KindRule, s.Readers, d.body)
	}
	d.write()
	if rule.Activation == spec.Always && rule.Folder == "" {
		for p := range r.Each(s.Readers) {
			r.Output.AlwaysOn[p.Name].Text += len(d.body)
		}
	}
	return d.path()
}

// inline puts always-on text in an instruction file.
func (w *ruleWriter) inline(rule *spec.Rule, s *place.Location, served []string, kept bool) {
	r := w.r
	audience := cmp.Or(s.Serves&r.Audience(&rule.Item), s.Dedupes&r.Audience(&rule.Item))
	body := r.links.Text(&rule.Item, r.sharedBody(&rule.Item, s.Path, audience), link.Copy{
		Path: s.Path, For: r.Names(audience), Kept: kept, AlwaysOn: rule.Folder == "",
		Importers: r.Where(func(p *platforms.Platform) bool { return p.Instructions.Import != "" }),
	})
	if !kept {
		body = r.escape(&rule.Item, spec.KindInstructions, s.Readers, body)
	}
	if body != "" {
		block := r.openBlock(s.Path)
		block.Parts = append(block.Parts, output.Part{Item: &rule.Item, Text: body})
		w.noteSharedUse(s, audience)
	}
	r.Output.Placements = append(r.Output.Placements, output.Placement{Item: &rule.Item, Path: s.Path, Platforms: served})
	for p := range r.Each(audience) {
		if rule.Overrides[p.Name] != nil {
			r.Note(loss.Lost, &rule.Item, p, "its overrides have no place in %s", s.Path)
		}
	}
}

func (w *ruleWriter) noteSharedUse(s *place.Location, audience place.Set) {
	for i, via := range w.routes {
		if via.shared == s.Path {
			w.fromShared |= audience & (1 << i)
		}
	}
}

// sharedBody is the one text that several platforms get in one file.
func (r *renderer) sharedBody(item *spec.Item, file string, readers place.Set) string {
	var bodies []string
	for p := range r.Each(readers) {
		body, problems := item.Body.For(p.Name)
		r.Problems.Add(problems...)
		bodies = text.AppendNew(bodies, body)
	}
	if len(bodies) > 1 {
		r.Problems.Add(schemas.Errorf(schemas.FileStart(item.Source),
			"the text depends on .Platform, but %s share %s", strings.Join(r.Names(readers), ", "), file).
			WithHint("give them the same text"))
	}
	return bodies[0]
}

// pointedCopy is the file of a rule for the clients that cannot scope it.
func (r *renderer) pointedCopy(rule *spec.Rule, unscoped place.Set) link.Copy {
	name, served := rule.Name, r.Names(unscoped)
	if rule.Platforms != nil { // another rule may have its name, for other platforms
		name += "." + served[0]
	}
	return link.Copy{Path: prompt.PointedRulesDir + "/" + name + ".md", For: served}
}

// point writes a rule where no client loads it, and names it in the
// instructions of the clients that cannot scope it.
func (w *ruleWriter) point(rule *spec.Rule, unscoped place.Set) {
	r, choice := w.r, w.pointers.Choose(unscoped)
	pointed := r.pointedCopy(rule, unscoped)
	file, served := pointed.Path, pointed.For
	// It is tracked, as the instructions that point to it are.
	r.Write(&output.File{
		Path: file, Source: rule.Source, Item: &rule.Item, Platforms: served, Tracked: true,
		Layout: output.Text(r.links.Text(&rule.Item, r.sharedBody(&rule.Item, file, unscoped), pointed)),
	})
	r.Output.Placements = append(r.Output.Placements, output.Placement{Item: &rule.Item, Path: file, Platforms: served})
	subject, detail := text.OneLine(rule.Summary()), "the client has no rules on request, so its instructions point to this one"
	var delivered place.Set
	if rule.Activation == spec.OnPaths {
		delivered = r.Deliver(output.ScopedText{Item: &rule.Item, File: file, Globs: rule.Paths, Own: platforms.NotLoaded}, unscoped)
		subject = "files matching `" + strings.Join(globsFor(rule.Paths, "braces"), "`, `") + "`"
		detail = "the client cannot scope a rule, so its instructions name the paths and point to it"
	}
	for _, s := range choice.Locations {
		line := r.escape(&rule.Item, spec.KindInstructions, s.Readers, "- `"+r.Repo.Mention(file)+"`: "+subject+"\n")
		w.pointed[s.Path] = append(w.pointed[s.Path], line)
		w.noteSharedUse(s, unscoped)
	}
	for p := range r.Each(unscoped) {
		switch only := r.Only(p); {
		case delivered&only != 0:
			r.Note(loss.Changed, &rule.Item, p, "the client cannot scope a rule, so our hook sends it when a call touches a matching file")
		case choice.Unserved&only != 0:
			r.Note(loss.Lost, &rule.Item, p, "the platform has no place for it")
		default:
			r.Advise(loss.Lost, &rule.Item, p, "make it always-on if the model must never miss it", "%s", detail)
		}
	}
}

// globsFor writes a rule's globs in a field's dialect.
func globsFor(globs []string, dialect string) []string {
	spelled := make([]string, 0, len(globs))
	for _, glob := range globs {
		switch rooted := match.RootedGlob(glob); {
		case dialect == "gitignore" && !strings.Contains(rooted, "/") && rooted != "**":
			spelled = append(spelled, "/"+rooted)
		case dialect == "gitignore" || dialect == "braces" || !strings.Contains(rooted, "{"):
			spelled = append(spelled, rooted)
		default:
			spelled = append(spelled, match.ExpandBraces(rooted)...)
		}
	}
	return spelled
}
