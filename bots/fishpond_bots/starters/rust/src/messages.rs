//! The messages. In Go Fish a rank is one of "A23456789TJQK", and a card is a rank and a suit: "QH".

// The fields are all here, whether or not your strategy reads them yet.
#![allow(dead_code)]

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

/// In Go Fish, the seat asked and a rank or a card. In other games, a number and a text.
pub type Move = (usize, String);

/// Whatever a game shows a bot. For a game of your own, a struct in its place is easier.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Nil,
    Flag(bool),
    Number(i32),
    Text(String),
    List(Vec<Value>),
    Map(HashMap<String, Value>),
}

#[derive(Debug, Deserialize)]
pub struct Start {
    pub r#match: String,
    pub game: String,
    pub seat: usize,
    pub names: Vec<String>,
    pub seed: u32,
}

/// The table when you are to move. `hands`, `counts`, `sets` and `scores` go by seat.
/// They and `pond` are Go Fish's, and other games have `text` and `view` in their place.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub r#match: String,
    pub turn: u32,
    pub seat: usize,
    pub events: Vec<Event>,
    /// `None` where hidden.
    pub hands: Vec<Option<Vec<String>>>,
    pub counts: Vec<usize>,
    pub sets: Vec<Vec<String>>,
    pub scores: Vec<u32>,
    pub pond: usize,
    pub text: String,
    pub view: HashMap<String, Value>,
    pub legal: Vec<Move>,
    /// `None` with no clock.
    pub time_ms: Option<u32>,
}

/// Something that happened. What you may not see is `None`.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Event {
    Deal {
        seat: usize,
        count: usize,
        cards: Option<Vec<String>>,
    },
    /// `cards` is empty on a miss.
    Ask {
        seat: usize,
        target: usize,
        what: String,
        cards: Vec<String>,
    },
    Draw {
        seat: usize,
        card: Option<String>,
        lucky: bool,
    },
    /// `cards` left the hand of `source`, and `seat` won them.
    Set {
        seat: usize,
        source: usize,
        cards: Vec<String>,
    },
    Out {
        seat: usize,
    },
    Forfeit {
        seat: usize,
        why: String,
    },
    /// Other games have this in place of Go Fish's events.
    Told {
        text: String,
        data: HashMap<String, Value>,
    },
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Incoming {
    Start(Start),
    Turn(Turn),
    Events {
        r#match: String,
        events: Vec<Event>,
    },
    End {
        r#match: String,
    },
    Done {},
    Error {
        code: String,
        message: String,
        fatal: bool,
    },
    /// Later servers will send more types of message.
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Outgoing {
    Hello {
        protocol: u32,
        name: String,
        token: Option<String>,
    },
    Queue {
        concurrency: u32,
    },
    Move {
        r#match: String,
        turn: u32,
        r#move: Move,
    },
}
