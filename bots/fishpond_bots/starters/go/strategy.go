// The strategy: ask a seat for a rank that it has asked for itself, or else for anything.

package main

import (
	"math/rand"
	"strings"
)

// Concurrency is how many matches to play at once. Their clocks all run while you think,
// so make it 1 if you think long.
const Concurrency = 8

// Strategy is made anew for each match, so its fields are the place for a match's memory.
type Strategy struct {
	game  string
	dice  *rand.Rand // seeded by the server, so that `fishpond replay` can repeat your play
	holds map[holding]bool
}

// A holding is a seat, and a rank that we believe it holds.
type holding struct {
	seat int
	rank byte
}

// NewStrategy is called at the start of each match.
func NewStrategy(start Start) *Strategy {
	return &Strategy{game: start.Game, dice: rand.New(rand.NewSource(start.Seed)), holds: map[holding]bool{}}
}

// Observe is called once for each event, in order.
func (s *Strategy) Observe(event Event) {
	if strings.HasPrefix(s.game, "jambo") {
		return // There, an ask says nothing of the asker's hand. Look at turn.Hands instead.
	}
	switch event.Type {
	case "ask":
		s.holds[holding{event.Seat, event.What[0]}] = true
		delete(s.holds, holding{event.Target, event.What[0]})
	case "set":
		delete(s.holds, holding{event.Source, event.Cards[0][0]})
	}
}

// Choose returns one of turn.Legal.
func (s *Strategy) Choose(turn Turn) Move {
	var moves []Move
	for _, move := range turn.Legal {
		if s.holds[holding{move.Target, move.What[0]}] {
			moves = append(moves, move)
		}
	}
	if len(moves) == 0 {
		moves = turn.Legal
	}
	return moves[s.dice.Intn(len(moves))]
}
