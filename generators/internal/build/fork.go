package build

import (
	"maps"
	"slices"
)

// Fork returns a state with an output of its own, in which so many items can be rendered while s
// is in use. Join takes its files, placements, losses, problems and the size of its descriptions,
// and drops the rest: blocks, settings entries, imports, scoped text and the size of always-on text.
func (s *State) Fork(items int) *State {
	repo := *s.Repo
	repo.realPaths, repo.teamFiles = maps.Clone(repo.realPaths), maps.Clone(repo.teamFiles)
	return New(s.Project, s.Platforms, &repo, items)
}

// Join adds what the forks have rendered, in their order.
func (s *State) Join(forks ...*State) {
	const laterOnes = 64 // room for what settings and hooks usually add
	files, placements, losses := laterOnes, 0, laterOnes
	for _, fork := range forks {
		files, losses = files+len(fork.Output.Files), losses+len(fork.Output.Losses)
		placements += len(fork.Output.Placements)
	}
	out := s.Output
	out.Files, out.Losses = slices.Grow(out.Files, files), slices.Grow(out.Losses, losses)
	out.Placements = slices.Grow(out.Placements, placements)
	for _, fork := range forks {
		out.Files = append(out.Files, fork.Output.Files...)
		out.Placements = append(out.Placements, fork.Output.Placements...)
		out.Losses = append(out.Losses, fork.Output.Losses...)
		for name, sent := range fork.Output.AlwaysOn {
			out.AlwaysOn[name].Descriptions += sent.Descriptions
		}
		s.Problems.Add(fork.Problems...)
	}
}
