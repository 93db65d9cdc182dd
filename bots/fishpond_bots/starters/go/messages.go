// What the server sends. In Go Fish a rank is one of "A23456789TJQK", and a card is a rank and a suit: "QH".

package main

// Start opens a match.
type Start struct {
	Game  string   `msgpack:"game"`
	Seat  int      `msgpack:"seat"`
	Names []string `msgpack:"names"`
	Seed  int64    `msgpack:"seed"`
}

// Turn is the table when you are to move. Hands, Counts, Sets and Scores go by seat.
// They and Pond are Go Fish's, and other games have Text and View in their place.
type Turn struct {
	Number int        `msgpack:"turn"`
	Seat   int        `msgpack:"seat"`
	Hands  [][]string `msgpack:"hands"` // nil where hidden
	Counts []int      `msgpack:"counts"`
	Sets   [][]string `msgpack:"sets"`
	Scores []int      `msgpack:"scores"`
	Pond   int        `msgpack:"pond"`
	Legal  []Move     `msgpack:"legal"`
	TimeMs *int       `msgpack:"time_ms"` // nil with no clock

	Text string         `msgpack:"text"`
	View map[string]any `msgpack:"view"` // for a game of your own, a struct here is easier
}

// Move asks the seat Target for a rank, or in go-fish-suits for a card.
// In other games, they are a move's number and its text.
type Move struct {
	_msgpack struct{} `msgpack:",as_array"`
	Target   int
	What     string
}

// Event is something that happened. Cards that you may not see are empty.
type Event struct {
	Type   string   `msgpack:"type"` // deal, ask, draw, set, out, forfeit, told, or something newer
	Seat   int      `msgpack:"seat"`
	Count  int      `msgpack:"count"`  // deal
	Cards  []string `msgpack:"cards"`  // deal, ask (empty on a miss), set
	Target int      `msgpack:"target"` // ask
	What   string   `msgpack:"what"`   // ask
	Card   string   `msgpack:"card"`   // draw
	Lucky  bool     `msgpack:"lucky"`  // draw
	Source int      `msgpack:"source"` // set: whose hand it left
	Why    string   `msgpack:"why"`    // forfeit

	Text string         `msgpack:"text"` // told, which other games have in place of Go Fish's events
	Data map[string]any `msgpack:"data"` // told
}

// An envelope is the part of any message that main needs.
type envelope struct {
	Type    string  `msgpack:"type"`
	Match   string  `msgpack:"match"`
	Events  []Event `msgpack:"events"`
	Code    string  `msgpack:"code"`
	Message string  `msgpack:"message"`
	Fatal   bool    `msgpack:"fatal"`
}
