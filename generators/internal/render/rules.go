package render

import (
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/format/loss"
	"github.com/trellis-gen/trellis-gen/internal/format/prompt"
	"github.com/trellis-gen/trellis-gen/internal/policy/match"
	"github.com/trellis-gen/trellis-gen/internal/text"
	"github.com/trellis-gen/trellis-gen/platforms"
	"github.com/trellis-gen/trellis-gen/schemas"
	"github.com/trellis-gen/trellis-gen/spec"
)

// A ruleRouter knows the best sites for each sort of rule.
type ruleRouter struct {
	r            *renderer
	outlets      []outlet
	instructions *placer
	rules        map[spec.Activation]ownCopies
	pointers     *placer
	// fromShared is the platforms that some text reaches through a joined file.
	fromShared set
	pointed    map[string][]string // the pointer lines, by instruction file
}

func (r *renderer) rules() {
	if len(r.project.Rules) == 0 {
		r.countInstructions(r.outlets(0))
		return
	}
	router := r.newRuleRouter(0)
	if apart := router.misfits(); apart != 0 {
		router = r.newRuleRouter(apart)
	}
	for _, rule := range r.project.Rules {
		router.route(rule)
	}
	for _, s := range router.pointers.sites {
		if lines := router.pointed[s.path]; lines != nil {
			block := r.openBlock(s.path)
			block.Parts = append(block.Parts, output.Part{Text: "## Rules to read when they apply\n\n" +
				"Read a rule before you do the work that it is for, unless it is already in your context.\n\n" + strings.Join(lines, "")})
		}
	}
	for _, o := range router.outlets {
		r.link(o, router.fromShared&r.only(o.platform) != 0)
	}
	r.countInstructions(router.outlets)
}

func (r *renderer) newRuleRouter(apart set) *ruleRouter {
	const cheap, dear = 1, 1000
	router := &ruleRouter{r: r, outlets: r.outlets(apart), rules: map[spec.Activation]ownCopies{}, pointed: map[string][]string{}}
	ruleSites := func(activation spec.Activation, borrow bool, cost int) []*site {
		sites := r.targetSites(
			func(p *platforms.Platform) *platforms.Target {
				if slices.Contains(p.Rule.Activations, activation) {
					return &p.Rule
				}
				return nil
			},
			func(p *platforms.Platform) []string { return p.Rule.AlsoReads },
			borrow)
		for _, s := range sites {
			s.cost = cost
			if s.target.LastResort {
				s.cost = dear * dear
			}
		}
		return sites
	}
	router.pointers = r.newPlacer(r.outletSites(router.outlets, cheap))
	router.instructions = r.newPlacer(slices.Concat(router.pointers.sites, ruleSites(spec.Always, true, dear)))
	for _, activation := range []spec.Activation{spec.Always, spec.OnPaths, spec.OnRequest} {
		var files []*site
		if activation == spec.Always {
			files = r.outletSites(router.outlets, dear)
		}
		router.rules[activation] = ownCopies{
			borrowing: r.newPlacer(slices.Concat(ruleSites(activation, true, cheap), files)),
			own:       r.newPlacer(slices.Concat(ruleSites(activation, false, cheap), files)),
		}
	}
	return router
}

func (rr *ruleRouter) place(rule *spec.Rule) *placing {
	if rule.Kind == spec.KindInstructions {
		return rr.instructions.place(rr.r.audience(&rule.Item))
	}
	return rr.rules[rule.Activation].forItem(&rule.Item).place(rr.r.audience(&rule.Item))
}

// misfits returns the platforms that are better off with a copy of their own:
// the shared file holds text that is not for them or differs for them, or a
// file of their own would hide it.
func (rr *ruleRouter) misfits() (apart set) {
	for _, rule := range rr.r.project.Rules {
		if rule.Activation != spec.Always {
			continue
		}
		placing := rr.place(rule)
		for i, o := range rr.outlets {
			uses := func(file string) bool {
				return slices.ContainsFunc(placing.sites, func(s *site) bool { return s.path == file })
			}
			foreign := uses(o.joined) && (!rule.Targets(o.platform.Name) || rule.Body.PerPlatform())
			if o.joined != "" && (foreign || uses(o.file) && o.platform.Instructions.Bridge != "") {
				apart |= 1 << i
			}
		}
	}
	return apart
}

func (rr *ruleRouter) route(rule *spec.Rule) {
	r, placing := rr.r, *rr.place(rule)
	var unscoped set
	if rule.Activation != spec.Always {
		unscoped, placing.unserved = placing.unserved, 0
	}
	r.remark(&rule.Item, &placing)
	for i, s := range placing.sites {
		if s.target == nil {
			rr.inline(rule, s, placing.served[i])
			continue
		}
		d := r.newDraft(&rule.Item, s, placing.served[i], rule.Name)
		d.rule, d.body = rule, r.escape(&rule.Item, spec.KindRule, s.readers, d.body)
		if rule.Kind == spec.KindInstructions {
			d.body = rebaseImports(d.body, s.target.PathFor(d.name))
		}
		d.write()
		for p := range r.each(s.readers) {
			if rule.Activation == spec.Always {
				r.output.AlwaysOn[p.Name].Text += len(d.body)
			}
		}
	}
	if unscoped != 0 {
		rr.point(rule, unscoped)
	}
}

// inline puts always-on text in an instruction file.
func (rr *ruleRouter) inline(rule *spec.Rule, s *site, served []string) {
	r := rr.r
	audience := s.serves & r.audience(&rule.Item)
	body := r.escape(&rule.Item, spec.KindInstructions, s.readers, r.sharedBody(&rule.Item, s.path, audience))
	body = rebaseImports(body, s.path)
	if body != "" {
		block := r.openBlock(s.path)
		block.Parts = append(block.Parts, output.Part{Item: &rule.Item, Text: body})
		rr.noteUse(s, audience)
	}
	r.output.Placements = append(r.output.Placements, output.Placement{Item: &rule.Item, Path: s.path, Platforms: served})
	imports := hasImports(body)
	for p := range r.each(audience) {
		if rule.Overrides[p.Name] != nil {
			r.note(loss.Lost, &rule.Item, p, "its overrides have no place in %s", s.path)
		}
		if imports && p.Instructions.Import == "" {
			r.note(loss.Lost, &rule.Item, p, "the client may not expand the @path in it; a .md.tmpl source can include the file")
		}
	}
}

func (rr *ruleRouter) noteUse(s *site, audience set) {
	for i, o := range rr.outlets {
		if o.joined == s.path {
			rr.fromShared |= audience & (1 << i)
		}
	}
}

// sharedBody is the one text that several platforms get in one file.
func (r *renderer) sharedBody(item *spec.Item, file string, readers set) string {
	var bodies []string
	for p := range r.each(readers) {
		body, problems := item.Body.For(p.Name)
		r.problems.Add(problems...)
		bodies = appendNew(bodies, body)
	}
	if len(bodies) > 1 {
		r.problems.Add(schemas.Errorf(schemas.FileStart(item.Source), "the text depends on .Platform, but %s share %s", strings.Join(r.names(readers), ", "), file).
			WithHint("give them the same text"))
	}
	return bodies[0]
}

// point writes a rule where no client loads it, and names it in the
// instructions of the clients that cannot scope it.
func (rr *ruleRouter) point(rule *spec.Rule, unscoped set) {
	r, placing := rr.r, rr.pointers.place(unscoped)
	served := r.names(unscoped)
	file := prompt.PointedRulesDir + "/" + rule.Name + ".md"
	if rule.Platforms != nil { // another rule may have its name, for other platforms
		file = prompt.PointedRulesDir + "/" + rule.Name + "." + served[0] + ".md"
	}
	// It is tracked, as the instructions that point to it are.
	r.write(&output.File{
		Path: file, Source: rule.Source, Item: &rule.Item, Platforms: served, Tracked: true,
		Content: []byte(r.sharedBody(&rule.Item, file, unscoped)),
	})
	r.output.Placements = append(r.output.Placements, output.Placement{Item: &rule.Item, Path: file, Platforms: served})
	subject, detail := text.OneLine(rule.Summary()), "the client has no rules on request, so its instructions point to this one"
	if rule.Activation == spec.OnPaths {
		subject = "files matching `" + strings.Join(globsFor(rule.Paths, "braces"), "`, `") + "`"
		detail = "the client cannot scope a rule, so its instructions name the paths and point to it"
	}
	for _, s := range placing.sites {
		rr.pointed[s.path] = append(rr.pointed[s.path], r.escape(&rule.Item, spec.KindInstructions, s.readers, "- `"+file+"`: "+subject+"\n"))
		rr.noteUse(s, unscoped)
	}
	for p := range r.each(unscoped) {
		if placing.unserved&r.only(p) != 0 {
			r.note(loss.Lost, &rule.Item, p, "the platform has no place for it")
		} else {
			r.note(loss.Lost, &rule.Item, p, detail)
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

// countInstructions adds up each client's instruction files, and warns of one
// whose end the client would not read.
func (r *renderer) countInstructions(outlets []outlet) {
	sizes := map[string]int{}
	for _, block := range r.output.Blocks {
		sizes[block.Path] = len(block.Text())
	}
	for _, o := range outlets {
		own := o.platform.Instructions
		files := appendNew(nil, o.file, o.joined)
		for _, also := range append([]string{own.File}, own.AlsoReads...) {
			files = appendNew(files, r.layout.Real(also))
		}
		for _, file := range files {
			size := sizes[file] + len(r.layout.teamFile(file).text)
			r.output.AlwaysOn[o.platform.Name].Text += size
			if block := r.blockIn(file); block != nil && own.MaxBytes > 0 && size > own.MaxBytes {
				r.reportCut(block, o.platform, size)
			}
		}
	}
}

func (r *renderer) reportCut(block *output.Block, p *platforms.Platform, size int) {
	cut := schemas.Warnf(schemas.FileStart(block.Path), "%s reads only the first %d of this file's %d bytes, and will not see the end", p.Title, p.Instructions.MaxBytes, size).
		WithHint("give long rules `paths`, or move them to skills")
	r.problems.Add(cut)
	r.report(loss.Loss{Class: loss.Lost, Kind: string(spec.KindInstructions), Name: block.Path, Source: block.Source(), Platform: p.Name, Detail: cut.Message})
}
