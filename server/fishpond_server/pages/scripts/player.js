// One person's side of the protocol, from `join` to `done`, and what is known of the table. It draws nothing.

import { Refused, requestJson, sleep } from "./requests.js";
import { forgetSeat, keep, randomHex, recall, savedSeat, saveSeat } from "./saved.js";
import { endSession, Session } from "./session.js";

/**
 * @typedef {object} Match
 * @property {Start} start
 * @property {GameEvent[]} events
 * @property {number} seat The one to move.
 * @property {Turn | null} turn That awaits our answer.
 * @property {number | null} deadline Of that turn.
 * @property {End | null} end
 * @property {string} [text] What the seat can see, in a game that is told in text.
 * @property {number} [answered] How many events there were at our last move.
 * @property {boolean} rejoined Its history came all at once, to a page that had none of it.
 */

/**
 * @typedef {object} Listener
 * @property {() => void} changed
 * @property {(trouble: string) => void} trouble
 * @property {(why: Refusal | string) => void} unseated There is no seat any more, and no match to show.
 */

/** @typedef {{ title: string, text: string, replay: boolean }} Fate */

const RETRY_MS = 1000;
export const SEE_TERMINAL = "The terminal that runs fishpond play shows why.";

export class Player {
  /** While it fills. @type {TableMessage | null} */
  table = null;
  /** @type {Match | null} */
  match = null;
  /** What became of the seat's match, if the server has forgotten that the seat was ours. @type {Fate | null} */
  fate = null;
  /** By name, when each who is away lost the connection, and loses the seat. @type {Map<string, { since: number, until: number }>} */
  away = new Map();
  /** Where the people of the last match are now, in words. */
  company = "";
  /** The name that was typed, if it had to be changed, until the first move. */
  typed = "";
  /** Whether the table has closed, so that it can be joined again; and whether another tab has the seat. */
  done = false;
  elsewhere = false;
  remark = "";
  #tab = randomHex();
  /** The `join` has yet to be answered. */
  #joining;
  /** It was refused for a bot that will be back. */
  #retrying = false;
  #namesakes = 0;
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
        // Nobody waits for a seat that has no move left to make.
        for (const { type, seat } of this.match?.events ?? []) if (type === "forfeit" || type === "out") this.away.delete(this.match?.start.names[seat] ?? "");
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
    match.answered = match.events.length;
    this.typed = "";
    this.listener.changed();
  }

  /** @param {string[]} more Bots to invite, besides those that were. */
  join(more = []) {
    this.#joining = true;
    this.#retrying = false;
    const { join } = this.seat;
    // With no game of our own to ask for, we are somebody's guest.
    this.session.send({ type: "join", ...join, invite: [...(join.invite ?? []), ...more], existing: !join.game, distinct: true });
  }

  /** Ask for what the server does not send by itself. Call it every few seconds. */
  poll() {
    // A bot of the host's that was restarted has lost its seat.
    if (this.#retrying || (this.table && this.#missingBots().length)) this.join();
    if ((this.done || this.table) && this.#friends().length) this.session.send({ type: "list", names: this.#friends() });
  }

  leave() {
    const unheard = !this.session.connected && (this.table || (this.match && !this.match.end));
    this.session.send({ type: "bye" });
    this.#stop(unheard ? "You have left. The others will be told once the connection is back." : "");
    if (this.seat.session) confirmLeaving(this.offer, this.seat);
  }

  /** Whether it was given to `fishpond play`. @param {string} name */
  isOwnBot(name) {
    return this.offer.against.includes(name) && !this.#isHouse(name);
  }

  #missingBots() {
    return this.seat.join.invite?.filter((bot) => !this.#isHouse(bot) && !this.table?.names.includes(bot)) ?? [];
  }

  #friends() {
    const { names = [], name: own, join } = this.seat;
    return names.filter((name) => name !== own && !this.#isHouse(name) && !this.isOwnBot(name) && !join.invite?.includes(name));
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
        if (message.connected) return this.away.delete(message.name);
        return this.away.set(message.name, { since: Date.now(), until: Date.now() + (message.time_ms ?? 0) });
      case "start":
        return this.#begin(message);
      case "turn":
      case "events":
      case "end":
        return this.#hear(message);
      case "done":
        this.done = !this.#joining;
        this.poll();
        return this.done && !this.match && !this.fate && this.#stop("The table has closed.");
      case "listing":
        return this.#findFriends(message);
      case "error":
        return this.#refused(message);
    }
  }

  /** @param {Listing} listing */
  #findFriends({ tables, bots, idle = [] }) {
    const seated = tables.find(({ table }) => table === this.seat.join.table)?.names ?? [];
    const friends = this.#friends().filter((name) => !bots.some((bot) => bot.invitable && bot.name === name));
    /** @param {string} name */
    const where = (name) => (seated.includes(name) ? "wants a rematch" : idle.includes(name) ? "is still here, and has yet to choose" : "has left");
    this.company = friends.map((name) => `${name} ${where(name)}.`).join(" ");
  }

  /** @param {TableMessage} table */
  #seated(table) {
    this.#joining = this.done = false;
    this.remark = "";
    for (const name of this.away.keys()) if (!table.names.includes(name)) this.away.delete(name);
    // With everything spelt out, a rematch is the same whoever asks for it first.
    const asked = this.seat.join.invite ?? [];
    const [seated, expected] = [table.names, asked].map((names) => names.filter((name) => this.#isHouse(name)));
    const others = new Set([...asked.filter((name) => !this.#isHouse(name)), ...table.names.filter((name) => this.isOwnBot(name))]);
    const invite = [...others, ...(seated.length < expected.length ? expected : seated)];
    this.#save({ join: { table: table.table, game: table.game, players: table.players, move_ms: table.move_ms ?? 0, invite } });
    if (this.seat.match && !this.match?.end && !this.fate) return;
    this.table = table;
    this.match = this.fate = null;
    this.#save({ match: undefined, over: false });
  }

  /** @param {Start} start */
  #begin(start) {
    this.#repeating = start.match === this.match?.start.match;
    if (this.#repeating) return;
    const rejoined = start.match === this.seat.match;
    this.match = { start, events: [], seat: 0, turn: null, deadline: null, end: null, rejoined };
    this.table = this.fate = null;
    this.company = "";
    this.session.hurried = Boolean(start.move_ms);
    this.#save({ match: start.match, names: start.names, over: false });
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
    else if (code === "bad_session" || (code === "not_found" && error.match)) this.#startAfresh(error);
    else if (fatal && code !== "refused") this.#stop(error);
    else if (code === "name_taken") {
      // The server hangs up, and the next `hello` has the new name.
      this.typed ||= this.seat.name;
      this.#save({ name: `${this.typed.slice(0, 29)}-${++this.#namesakes + 1}`, token: undefined, session: undefined });
      this.session.send({ type: "bye" });
    } else if (code === "bad_table" && !this.table && this.seat.join.game) {
      // The table is there already, with settings of its own. Fields that are left out accept them.
      this.seat.join = { table: this.seat.join.table };
      this.join();
    } else if (table) this.#notSeated(error);
    else if (!fatal && code !== "stale_move") this.remark = explain(error);
  }

  /** @param {Refusal} error Of a `join`. */
  #notSeated(error) {
    const bots = error.code === "not_found" ? this.#missingBots() : [];
    const own = bots.filter((bot) => this.isOwnBot(bot));
    this.#joining = this.#retrying = own.length > 0;
    if (own.length) this.remark = `Waiting for ${own.join(" or ")} to start. Did it crash? ${SEE_TERMINAL}`;
    else this.remark = bots.length ? `${bots.join(" or ")} has left the server, or does not play these rules.` : explain(error);
    if (!own.length && !this.table && !this.match && !this.fate) this.#stop(this.remark);
  }

  /** The server no longer knows the session, or the match. @param {Refusal} error */
  async #startAfresh(error) {
    const { match, name } = this.seat;
    if (!match && !this.table) return this.#stop(error);
    if (error.fatal) this.#save({ session: undefined });
    if (!match) return void (this.#joining = true);
    this.done = true;
    if (this.match?.end || this.fate) return;
    this.match = null;
    this.away.clear();
    const fate = (this.fate = { title: "That match is over", text: "", replay: false });
    this.#save({ over: true });
    Object.assign(fate, await fateOf(match, name));
    this.listener.changed();
  }
}

/**
 * @param {string} match
 * @param {string} name
 * @returns {Promise<Fate>}
 */
async function fateOf(match, name) {
  /** @type {{ running?: true, reason: string, names: string[], forfeits: { seat: number, why: string }[] }} */
  let record;
  try {
    record = await requestJson(`/api/matches/${match}`);
  } catch (error) {
    // Only a server that stops dead leaves a match unstored.
    if (error instanceof Refused && error.status === 404) return { title: "The server was restarted", text: "Your match was lost, and does not count.", replay: false };
    await sleep(RETRY_MS);
    return fateOf(match, name);
  }
  const { running, reason, names, forfeits } = record;
  if (reason === "aborted") return { title: "The server stopped the match", text: "It does not count.", replay: true };
  const away = running || forfeits.some(({ seat, why }) => names[seat] === name && why === "disconnect");
  if (away) return { title: "You were away too long", text: `You forfeited the match.${running ? " The others are playing it out." : ""}`, replay: true };
  return { title: "That match is over", text: "The replay shows how it ended.", replay: true };
}

/**
 * See to it that the server hears of each seat that was left, if need be on a later visit.
 * @param {Offer} offer
 * @param {SavedSeat} [seat] One that has just been left; without it, those of earlier visits.
 */
export function confirmLeaving(offer, seat) {
  /** @type {() => SavedSeat[]} */
  const left = () => recall("left") ?? [];
  if (seat) keep("left", [...left(), seat]);
  for (const each of seat ? [seat] : left()) endSession(offer, each).then(() => keep("left", left().filter(({ session }) => session !== each.session)));
}

/** @param {Refusal} error */
export function explain({ code, message, table }) {
  if (code === "not_found" && table) return "That table has closed. You can set up another.";
  if (code === "bad_table") return "That table is full.";
  if (code === "bad_session") return "You were away too long, or the server was restarted, and your seat was given up.";
  if (code === "bad_token" && message.includes("claimed")) return "That name is taken here. Choose another, or give its token.";
  return message;
}
