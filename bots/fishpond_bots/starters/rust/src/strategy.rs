//! The strategy. So far it moves at random, in any game.
//!
//! In Go Fish, try this first: a seat that asks for a rank holds one. Note each ask in `observe`,
//! and prefer a move that asks that seat for that rank. In another game, start from turn.view or turn.text.

use crate::messages::{Event, Move, Start, Turn};

/// Matches to play at once. Their clocks all run while you think, so make it 1 if you think long.
pub const CONCURRENCY: u32 = 8;

/// Made anew for each match, so its fields are the place for a match's memory.
pub struct Strategy {
    dice: u32,
}

impl Strategy {
    pub fn new(start: &Start) -> Self {
        Self { dice: start.seed }
    }

    /// Called once for each event, in order.
    pub fn observe(&mut self, _event: &Event) {}

    /// Returns one of `turn.legal`.
    pub fn choose(&mut self, turn: &Turn) -> Move {
        turn.legal[self.roll(turn.legal.len())].clone()
    }

    /// A number below `sides`. The server's seed lets `fishpond replay` repeat your play.
    fn roll(&mut self, sides: usize) -> usize {
        self.dice = self.dice.wrapping_mul(1664525).wrapping_add(1013904223);
        ((u64::from(self.dice) * sides as u64) >> 32) as usize
    }
}
