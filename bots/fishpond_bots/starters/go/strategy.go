// The strategy. So far it moves at random, in any game.
//
// In Go Fish, try this first: a seat that asks for a rank holds one. Note each ask in Observe,
// and prefer a move that asks that seat for that rank. In another game, start from turn.View or turn.Text.

package main

// Concurrency is how many matches to play at once. Their clocks all run while you think,
// so make it 1 if you think long.
const Concurrency = 8

// Strategy is made anew for each match, so its fields are the place for a match's memory.
type Strategy struct {
	dice uint32 // seeded by the server, so that `fishpond replay` can repeat your play
}

// NewStrategy is called at the start of each match.
func NewStrategy(start Start) *Strategy {
	return &Strategy{dice: uint32(start.Seed)}
}

// Observe is called once for each event, in order.
func (s *Strategy) Observe(event Event) {
}

// Choose returns one of turn.Legal.
func (s *Strategy) Choose(turn Turn) Move {
	return turn.Legal[s.roll(len(turn.Legal))]
}

// roll gives a number from 0 to sides - 1.
func (s *Strategy) roll(sides int) int {
	s.dice = s.dice*1664525 + 1013904223
	return int(uint64(s.dice) * uint64(sides) >> 32)
}
