//! Talks to the server, and keeps one `Strategy` for each running match.

mod messages;
mod strategy;

use std::collections::HashMap;
use std::error::Error;
use std::io::{self, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::ExitCode;

use messages::{Incoming, Outgoing};
use strategy::{Strategy, CONCURRENCY};

fn main() -> ExitCode {
    if let Err(error) = play() {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn play() -> Result<(), Box<dyn Error>> {
    let host = setting("FISHPOND_HOST").unwrap_or("127.0.0.1".into());
    let port: u16 = setting("FISHPOND_PORT").unwrap_or("7452".into()).parse()?;
    let stream = TcpStream::connect((host.as_str(), port))
        .map_err(|error| format!("can't connect to {host}:{port}: {error}"))?;
    stream.set_nodelay(true)?;

    let hello = Outgoing::Hello {
        protocol: 1,
        name: setting("FISHPOND_NAME").unwrap_or("rust-bot".into()),
        token: setting("FISHPOND_TOKEN"),
    };
    send(&stream, &hello)?;
    let concurrency = CONCURRENCY;
    send(&stream, &Outgoing::Queue { concurrency })?;

    let mut matches = HashMap::new();
    let mut reader = BufReader::new(&stream);
    // This ends when the server closes the connection.
    while let Ok(body) = receive(&mut reader) {
        match rmp_serde::from_slice(&body)? {
            Incoming::Start(start) => {
                // After a lost connection `start` comes again, and then the whole history.
                matches.insert(start.r#match.clone(), Strategy::new(&start));
            }
            Incoming::Events { r#match, events } => {
                let strategy = matches.get_mut(&r#match).ok_or("no such match")?;
                events.iter().for_each(|event| strategy.observe(event));
            }
            Incoming::Turn(turn) => {
                let strategy = matches.get_mut(&turn.r#match).ok_or("no such match")?;
                turn.events.iter().for_each(|event| strategy.observe(event));
                let reply = Outgoing::Move {
                    r#move: strategy.choose(&turn),
                    r#match: turn.r#match,
                    turn: turn.turn,
                };
                send(&stream, &reply)?;
            }
            Incoming::End { r#match } => {
                matches.remove(&r#match);
            }
            Incoming::Error {
                code,
                message,
                fatal,
            } => {
                if fatal {
                    return Err(format!("{code}: {message}").into());
                }
                eprintln!("{code}: {message}");
            }
            Incoming::Done {} => break,
            Incoming::Unknown => {}
        }
    }
    Ok(())
}

/// A frame is a 4-byte big-endian length, then one msgpack map.
fn send(mut stream: &TcpStream, message: &Outgoing) -> Result<(), Box<dyn Error>> {
    // Plain `to_vec` would make an array of it.
    let body = rmp_serde::to_vec_named(message)?;
    let length = u32::try_from(body.len())?.to_be_bytes();
    // If the write fails, the next read finds out why.
    let _ = stream.write_all(&[&length[..], &body].concat());
    Ok(())
}

fn receive(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    reader.read_exact(&mut length)?;
    let mut body = vec![0; u32::from_be_bytes(length) as usize];
    reader.read_exact(&mut body)?;
    Ok(body)
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
