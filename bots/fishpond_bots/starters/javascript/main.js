// Talks to the server, and keeps one Strategy for each running match.

import net from "node:net";
import { decode, encode } from "@msgpack/msgpack";
import { CONCURRENCY, Strategy } from "./strategy.js";

const env = process.env;
const host = env.FISHPOND_HOST || "127.0.0.1";
const port = Number(env.FISHPOND_PORT || 7452);
const socket = net.connect({ host, port, noDelay: true });
const matches = new Map();

// A frame is a 4-byte big-endian length, then one msgpack map.
function send(message) {
  const body = encode(message);
  const frame = Buffer.alloc(4 + body.length);
  frame.writeUInt32BE(body.length);
  frame.set(body, 4);
  socket.write(frame);
}

// Any other type of message is skipped: later servers will send more of them.
function handle(message) {
  const strategy = matches.get(message.match);
  switch (message.type) {
    case "start":
      // After a lost connection `start` comes again, and then the whole history.
      matches.set(message.match, new Strategy(message));
      break;
    case "events":
      message.events.forEach((event) => strategy.observe(event));
      break;
    case "turn":
      message.events.forEach((event) => strategy.observe(event));
      send({ type: "move", match: message.match, turn: message.turn, move: strategy.choose(message) });
      break;
    case "end":
      matches.delete(message.match);
      break;
    case "done":
      socket.destroy();
      break;
    case "error":
      console.error(`${message.code}: ${message.message}`);
      if (message.fatal) process.exit(1);
      break;
  }
}

// One read may bring part of a frame, or several frames.
let held = Buffer.alloc(0);
socket.on("data", (data) => {
  held = Buffer.concat([held, data]);
  while (held.length >= 4 && held.length >= 4 + held.readUInt32BE()) {
    const end = 4 + held.readUInt32BE();
    const message = decode(held.subarray(4, end));
    held = held.subarray(end);
    handle(message);
  }
});

let connected = false;
socket.on("connect", () => {
  connected = true;
  send({ type: "hello", protocol: 1, name: env.FISHPOND_NAME || "js-bot", token: env.FISHPOND_TOKEN || null });
  send({ type: "queue", concurrency: CONCURRENCY });
});
socket.on("error", (error) => {
  if (!connected) console.error(`can't connect to ${host}:${port}: ${error.code}`);
});
socket.on("close", () => process.exit(connected ? 0 : 1));
