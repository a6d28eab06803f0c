package mem

import (
	"slices"
	"unicode/utf8"
)

// A Turn is what one side said, without tool traffic and injected context.
type Turn struct {
	// Index counts from zero through the conversation.
	Index int    `json:"idx"`
	Role  Role   `json:"role"`
	Text  string `json:"text"`
}

// A ContextRequest asks for the turns of a conversation that match some words, with their
// neighbours.
type ContextRequest struct {
	// Grep finds the turns to show; without it the first are shown.
	Grep string
	// Turns is how many of those to show, and Around how many on either side.
	Turns, Around int
	// MaxChars is shared among all the turns shown; zero is no limit.
	MaxChars     int
	WithChildren bool
}

// A Context is the answer to a ContextRequest.
type Context struct {
	Session  *Session      `json:"session"`
	Query    string        `json:"query"`
	Total    int           `json:"total_turns"`
	Hits     int           `json:"total_hit_turns"`
	Children int           `json:"merged_children"`
	Turns    []ContextTurn `json:"turns"`
}

// A ContextTurn is a turn that matches, or one beside it.
type ContextTurn struct {
	Turn
	Hit bool `json:"is_hit"`
}

// Context returns the matching turns of a conversation, the user's first,
// with their neighbours.
func (s *Store) Context(session *Session, request ContextRequest) *Context {
	query, family := ParseQuery(request.Grep), session.family(request.WithChildren)
	var isHit []bool
	var byUser, byAssistant []int
	sizes := make([]int, len(family))
	for i, member := range family {
		s.warn(member.read(&dialogue{onTurn: func(role Role, said []byte) bool {
			hit := !query.Empty() && query.matches(said)
			if hit && role == User {
				byUser = append(byUser, len(isHit))
			} else if hit {
				byAssistant = append(byAssistant, len(isHit))
			}
			isHit = append(isHit, hit)
			sizes[i]++
			return true
		}}))
	}
	hits := slices.Concat(byUser, byAssistant)
	wanted := make([]bool, len(isHit))
	for _, hit := range first(hits, request.Turns) {
		for i := max(hit-request.Around, 0); i < len(wanted) && i-hit <= request.Around; i++ {
			wanted[i] = true
		}
	}
	if query.Empty() {
		for i := range first(wanted, request.Turns) {
			wanted[i] = true
		}
	}
	shown := []ContextTurn{}
	for turn := range keptTurns(family, sizes, wanted) {
		shown = append(shown, ContextTurn{turn, isHit[turn.Index]})
	}
	if request.MaxChars > 0 {
		fit(shown, request.MaxChars, query)
	}
	return &Context{session, request.Grep, len(isHit), len(hits), len(family) - 1, shown}
}

// fit cuts the longest turns, around their match, until all fit the budget.
func fit(turns []ContextTurn, budget int, query Query) {
	shortestFirst := make([]*ContextTurn, len(turns))
	for i := range turns {
		shortestFirst[i] = &turns[i]
	}
	slices.SortStableFunc(shortestFirst, func(a, b *ContextTurn) int { return len(a.Text) - len(b.Text) })
	for i, turn := range shortestFirst {
		if share := budget / (len(turns) - i); share > 0 {
			turn.Text = query.around([]byte(turn.Text), share)
		} else {
			turn.Text = ""
		}
		budget -= utf8.RuneCountInString(turn.Text)
	}
}
