//! The strategy: ask a seat for a rank that it has asked for itself, or else for anything.

use std::collections::HashSet;

use crate::messages::{Event, Move, Start, Turn};

/// Matches to play at once. Their clocks all run while you think, so make it 1 if you think long.
pub const CONCURRENCY: u32 = 8;

/// Made anew for each match, so its fields are the place for a match's memory.
pub struct Strategy {
    game: String,
    dice: u32,
    /// Pairs of a seat and a rank that we believe it holds.
    holds: HashSet<(usize, char)>,
}

impl Strategy {
    pub fn new(start: &Start) -> Self {
        Self {
            game: start.game.clone(),
            dice: start.seed,
            holds: HashSet::new(),
        }
    }

    /// Called once for each event, in order.
    pub fn observe(&mut self, event: &Event) {
        if self.game.starts_with("jambo") {
            return; // There, an ask says nothing of the asker's hand. Look at turn.hands instead.
        }
        match event {
            Event::Ask {
                seat, target, what, ..
            } => {
                self.holds.insert((*seat, rank(what)));
                self.holds.remove(&(*target, rank(what)));
            }
            Event::Set { source, cards, .. } => {
                self.holds.remove(&(*source, rank(&cards[0])));
            }
            _ => {}
        }
    }

    /// Returns one of `turn.legal`.
    pub fn choose(&mut self, turn: &Turn) -> Move {
        let mut moves = turn.legal.clone();
        moves.retain(|(target, what)| self.holds.contains(&(*target, rank(what))));
        if moves.is_empty() {
            moves.clone_from(&turn.legal);
        }
        moves.swap_remove(self.roll(moves.len()))
    }

    /// A number below `sides`. The server's seed lets `fishpond replay` repeat your play.
    fn roll(&mut self, sides: usize) -> usize {
        self.dice = self.dice.wrapping_mul(1664525).wrapping_add(1013904223);
        ((u64::from(self.dice) * sides as u64) >> 32) as usize
    }
}

fn rank(card: &str) -> char {
    card.as_bytes()[0].into()
}
