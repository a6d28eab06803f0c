package mem

import (
	"cmp"
	"errors"
	"slices"

	"github.com/trellis-gen/trellis-gen/internal/text"
)

const (
	maxExcerpts   = 3
	excerptLength = 240
	// userWeight favours what the user said: it shows what a talk was about.
	userWeight = 3
)

// A Match is a conversation in which some turns match a query.
type Match struct {
	Session *Session `json:"session"`
	// Score is the weighted share of turns that match.
	Score         float64   `json:"score"`
	Hits          int       `json:"hit_count"`
	UserHits      int       `json:"user_count"`
	AssistantHits int       `json:"asst_count"`
	Turns         int       `json:"total_turns"`
	Descendants   int       `json:"descendants_merged"`
	Excerpts      []Excerpt `json:"excerpts"`
}

// An Excerpt is the part of a turn around a match.
type Excerpt struct {
	Role    Role   `json:"role"`
	Snippet string `json:"snippet"`
}

// Search returns the chosen conversations that match, best first. With
// withChildren, sub-agents' turns count as their parent's.
func (s *Store) Search(filter Filter, query Query, withChildren bool, limit int) []*Match {
	sessions := s.choose(filter)
	matches := make([]*Match, len(sessions))
	s.each(sessions, func(i int, session *Session) (err error) {
		matches[i], err = search(session.family(withChildren), query)
		return err
	})
	matches = slices.DeleteFunc(matches, func(m *Match) bool { return m.Hits == 0 })
	slices.SortStableFunc(matches, func(a, b *Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Hits, a.Hits))
	})
	matches = first(matches, limit)
	shown := make([]*Session, len(matches))
	for i, match := range matches {
		shown[i] = match.Session
	}
	s.fillTitles(shown)
	return matches
}

func search(family []*Session, query Query) (*Match, error) {
	match := &Match{Session: family[0], Descendants: len(family) - 1}
	var byUser, byAssistant []Excerpt
	count := func(role Role, said []byte) bool {
		match.Turns++
		if !query.matches(said) {
			return true
		}
		hits, excerpts := &match.AssistantHits, &byAssistant
		if role == User {
			hits, excerpts = &match.UserHits, &byUser
		}
		if *hits++; *hits <= maxExcerpts {
			*excerpts = append(*excerpts, Excerpt{role, text.OneLine(query.around(said, excerptLength))})
		}
		return true
	}
	var err error
	for _, session := range family {
		err = errors.Join(err, session.read(&dialogue{onTurn: count}))
	}
	match.Hits = match.UserHits + match.AssistantHits
	match.Score = float64(userWeight*match.UserHits+match.AssistantHits) / float64(max(match.Turns, 1))
	match.Excerpts = slices.Clone(first(append(byUser, byAssistant...), maxExcerpts))
	return match, err
}
