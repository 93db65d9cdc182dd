// One person's side of the protocol, from `join` to `done`, and what is known of the table. It draws nothing.

import { forgetSeat, randomHex, savedSeat, saveSeat } from "./saved.js";
import { Session } from "./session.js";

/**
 * @typedef {object} Match
 * @property {Start} start
 * @property {GameEvent[]} events
 * @property {number} seat The one to move.
 * @property {Turn | null} turn That awaits our answer.
 * @property {number | null} deadline Of that turn.
 * @property {End | null} end
 * @property {string} [text] What the seat can see, in a game that is told in text.
 * @property {boolean} rejoined Its history came all at once, to a page that had none of it.
 */

/**
 * @typedef {object} Listener
 * @property {() => void} changed
 * @property {(trouble: string) => void} trouble
 * @property {(why: Refusal | string) => void} unseated There is no seat any more, and no match to show.
 */

export class Player {
  /** While it fills. @type {TableMessage | null} */
  table = null;
  /** @type {Match | null} */
  match = null;
  /** By name, when each who has lost the connection loses the seat. @type {Map<string, number>} */
  away = new Map();
  /** Those who have sat down for a rematch. @type {string[]} */
  keen = [];
  /** Whether the table has closed, so that it can be joined again; and whether another tab has the seat. */
  done = false;
  elsewhere = false;
  remark = "";
  #tab = randomHex();
  /** The `join` has yet to be answered. */
  #joining;
  /** The last move, in case it is lost with the connection. @type {{ match: string, turn: number } | null} */
  #answer = null;
  /** A `start` has come again, and the next message has the whole history. */
  #repeating = false;

  /**
   * @param {Offer} offer
   * @param {SavedSeat} seat With a `session`, it is taken over.
   * @param {Listener} listener
   */
  constructor(offer, seat, listener) {
    this.offer = offer;
    this.seat = seat;
    this.listener = listener;
    this.#joining = !seat.match;
    this.#save({ tab: this.#tab });
    this.session = new Session(offer, {
      hello: () => this.#hello(),
      trouble: listener.trouble,
      receive: (message) => {
        this.#receive(message);
        // Nobody waits for a seat that has been given up.
        for (const { type, seat } of this.match?.events ?? []) if (type === "forfeit") this.away.delete(this.match?.start.names[seat ?? -1] ?? "");
        listener.changed();
      },
    });
  }

  /** @param {Move} move */
  move(move) {
    const match = this.match;
    if (!match?.turn) return;
    const answer = { type: "move", match: match.start.match, turn: match.turn.turn, move };
    this.session.send((this.#answer = answer));
    match.turn = match.deadline = null;
    this.listener.changed();
  }

  /** @param {string[]} more Bots to invite, besides those that were. */
  join(more = []) {
    this.#joining = true;
    this.session.send({ type: "join", ...this.seat.join, invite: [...(this.seat.join.invite ?? []), ...more] });
  }

  /** Ask for what the server does not send by itself. Call it every few seconds. */
  poll() {
    // A bot of the host's that was restarted has lost its seat.
    if (this.table && this.seat.join.invite?.some((bot) => !this.#isHouse(bot) && !this.table?.names.includes(bot))) this.join();
    if (this.done && this.match?.start.names.some((name) => name !== this.seat.name && !this.#isHouse(name))) {
      this.session.send({ type: "list" });
    }
  }

  leave() {
    this.session.send({ type: "bye" });
    this.#stop("");
  }

  /** @param {Partial<SavedSeat>} changes */
  #save(changes) {
    saveSeat(Object.assign(this.seat, changes));
  }

  #hello() {
    const { name, token, session, match, join } = this.seat;
    // A tab that had no connection when another took the seat was never sent `replaced`.
    if (savedSeat(join.table)?.tab === this.#tab) return { name, token, resume: session, open: session && match ? [match] : [] };
    this.#yield();
    return null;
  }

  #yield() {
    this.elsewhere = true;
    this.session.close();
    this.listener.changed();
  }

  /** @param {Refusal | string} why */
  #stop(why) {
    this.session.close();
    forgetSeat(this.seat.join.table);
    this.listener.unseated(why);
  }

  /** @param {string} name */
  #isHouse(name) {
    return Object.hasOwn(this.offer.house, name);
  }

  /** @param {ServerMessage} message Types that are not listed here belong to a later server, and are skipped. */
  #receive(message) {
    switch (message.type) {
      case "welcome":
        this.away.clear();
        this.#save({ session: message.session });
        return this.#joining && this.join();
      case "table":
        return this.#seated(message);
      case "presence":
        return message.connected ? this.away.delete(message.name) : this.away.set(message.name, Date.now() + (message.time_ms ?? 0));
      case "start":
        return this.#begin(message);
      case "turn":
      case "events":
      case "end":
        return this.#hear(message);
      case "done":
        this.done = !this.#joining;
        return this.done && !this.match && this.#stop("The table has closed.");
      case "listing":
        this.keen = message.tables.find(({ table }) => table === this.seat.join.table)?.names ?? [];
        return;
      case "error":
        return this.#refused(message);
    }
  }

  /** @param {TableMessage} table */
  #seated(table) {
    this.#joining = this.done = false;
    this.remark = "";
    for (const name of this.away.keys()) if (!table.names.includes(name)) this.away.delete(name);
    // With everything spelt out, a rematch is the same whoever asks for it first.
    const asked = this.seat.join.invite ?? [];
    const [seated, expected] = [table.names, asked].map((names) => names.filter((name) => this.#isHouse(name)));
    const invite = [...asked.filter((name) => !this.#isHouse(name)), ...(seated.length < expected.length ? expected : seated)];
    this.#save({ join: { table: table.table, game: table.game, players: table.players, move_ms: table.move_ms ?? 0, invite } });
    if (this.seat.match && !this.match?.end) return;
    this.table = table;
    this.match = null;
    this.#save({ match: undefined, over: false });
  }

  /** @param {Start} start */
  #begin(start) {
    this.#repeating = start.match === this.match?.start.match;
    if (this.#repeating) return;
    const rejoined = start.match === this.seat.match;
    this.match = { start, events: [], seat: 0, turn: null, deadline: null, end: null, rejoined };
    this.table = null;
    this.keen = [];
    this.session.hurried = Boolean(start.move_ms);
    this.#save({ match: start.match, over: false });
  }

  /** @param {Turn | End | ({ type: "events" } & Scene)} message */
  #hear(message) {
    const match = this.match;
    if (match?.start.match !== message.match) return;
    match.events = this.#repeating ? message.events : [...match.events, ...message.events];
    match.text = message.text;
    this.remark = "";
    if (message.type === "end") {
      Object.assign(match, { end: message, turn: null, deadline: null });
      this.away.clear();
      this.session.hurried = false;
      this.#save({ over: true });
    } else if (message.type === "events") {
      match.seat = message.seat;
      // Our time ran out, and the referee moved for us.
      if (match.turn?.turn !== message.turn) match.turn = match.deadline = null;
    } else if (this.#repeating && this.#answer?.match === message.match && this.#answer.turn === message.turn) {
      this.session.send(this.#answer);
    } else {
      const deadline = message.time_ms === null ? null : Date.now() + message.time_ms;
      Object.assign(match, { seat: message.seat, turn: message, deadline });
    }
    this.#repeating = false;
  }

  /** @param {Refusal} error */
  #refused(error) {
    const { code, fatal, table } = error;
    if (code === "replaced") this.#yield();
    else if (code === "bad_session" || (code === "not_found" && error.match)) this.#startAfresh();
    else if (fatal && code !== "refused") this.#stop(error);
    else if (code === "bad_table" && !this.table && this.seat.join.game) {
      // The table is there already, with settings of its own. Fields that are left out accept them.
      this.seat.join = { table: this.seat.join.table };
      this.join();
    } else if (table && !this.table && !this.match) this.#stop(error);
    else if (!fatal && code !== "stale_move") {
      this.#joining &&= !table;
      this.remark = explain(error);
    }
  }

  /** The server no longer knows the session, or the match. */
  #startAfresh() {
    const waiting = Boolean(this.table);
    if (waiting || this.match?.end) {
      this.#joining ||= waiting;
      this.#save({ session: undefined, match: undefined });
    } else this.#stop(this.match ? "That match is over: you were away for too long, or the server was restarted." : "");
  }
}

/** @param {Refusal} error */
export function explain({ code, message, table }) {
  if (code === "not_found" && table) return "One of those bots is not free just now. Try again in a moment, or choose another.";
  if (code === "bad_table") return "That table has no seat for you.";
  if (code === "bad_token" && message.includes("claimed")) return "That name is taken here. Choose another, or give its token.";
  return message;
}
