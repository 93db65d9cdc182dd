// A client's session over a WebSocket: it says `hello`, notices a dead connection, and resumes.
// The times are those of wire/client.py. Unlike that, it passes on a repeated `start` and the history after it.

const HELLO_MS = 10000;
// Silence before a ping, and again before giving up: with a clock running, and without.
const HURRIED_SILENCE_MS = 1500;
const SILENCE_MS = 10000;
const FIRST_DELAY_MS = 50;
const LONGEST_DELAY_MS = 5000;

/**
 * @typedef {object} SessionUser
 * @property {() => object | null} hello The fields of the next `hello`, or null to stop trying.
 * @property {(message: ServerMessage) => void} receive After a fatal error, the session tries again unless it is closed.
 * @property {(trouble: string) => void} trouble Hears why there is no connection, and nothing once there is one.
 */

/** Which address has worked, for every session of this page. @type {string | null} */
let proven = null;

/**
 * Where the game's port may be, the likelier first. A proxy in front of the pages passes /socket on to it.
 * @param {Offer} offer
 */
function addresses({ port, pages_port, tls }) {
  const secure = location.protocol === "https:";
  const direct = `${tls ? "wss" : "ws"}://${location.hostname}:${port}/`;
  const proxied = `${secure ? "wss" : "ws"}://${location.host}/socket`;
  if (secure && !tls) return [proxied];
  return Number(location.port || (secure ? 443 : 80)) === pages_port ? [direct, proxied] : [proxied, direct];
}

/**
 * End a session that may have missed its `bye`. The server's refusal to resume it is the only receipt.
 * @param {Offer} offer
 * @param {SavedSeat} seat
 * @returns {Promise<void>}
 */
export const endSession = (offer, { name, token, session: resume }) =>
  new Promise((ended) => {
    const session = new Session(offer, {
      hello: () => ({ name, token, resume }),
      trouble: () => {},
      receive: (message) => {
        if (message.type === "welcome") session.send({ type: "bye" });
        if (message.type === "error" && message.fatal && message.code !== "refused") ended(session.close());
      },
    });
  });

export class Session {
  /** Whether a clock is running. */
  hurried = false;
  /** @type {WebSocket | null} */
  #socket = null;
  #welcomed = false;
  #pinged = false;
  #failures = 0;
  #timer = 0;
  #listening = new AbortController();

  /**
   * @param {Offer} offer
   * @param {SessionUser} user
   */
  constructor(offer, user) {
    this.offer = offer;
    this.user = user;
    // A phone that wakes has stopped its timers, and may have lost its socket without being told.
    const wake = () => document.hidden || (this.#welcomed ? this.#ping(2 * HURRIED_SILENCE_MS) : this.#socket || this.#connect());
    const { signal } = this.#listening;
    document.addEventListener("visibilitychange", wake, { signal });
    addEventListener("online", wake, { signal });
    this.#wait(0, () => this.#connect());
  }

  get connected() {
    return this.#welcomed;
  }

  /** @param {object} message Lost if there is no connection: a resumed session is told what still needs doing. */
  send(message) {
    if (this.#welcomed) this.#socket?.send(JSON.stringify(message));
  }

  /** Stop for good. Without a `bye` first, the seats are kept for a resume. */
  close() {
    this.#listening.abort();
    this.#hangUp();
    this.user.trouble("");
  }

  #connect() {
    const hello = this.user.hello();
    if (!hello) return this.close();
    const choices = addresses(this.offer);
    const address = proven ?? choices[this.#failures % choices.length];
    const socket = (this.#socket = new WebSocket(address));
    socket.onopen = () => socket.send(JSON.stringify({ type: "hello", protocol: 1, live: true, ...hello }));
    socket.onclose = () => this.#lose("");
    socket.onmessage = ({ data }) => {
      proven = address;
      this.#receive(JSON.parse(data));
    };
    this.#wait(HELLO_MS, () => this.#lose(""));
  }

  /** @param {ServerMessage} message */
  #receive(message) {
    if (message.type === "error" && message.fatal) this.#lose(message.code === "refused" ? message.message : "");
    else {
      if (message.type === "welcome") {
        this.#welcomed = true;
        this.user.trouble("");
      } else this.#failures = 0;
      this.#pinged = false;
      const silence = this.hurried ? HURRIED_SILENCE_MS : SILENCE_MS;
      this.#wait(silence, () => this.#ping(silence));
    }
    this.user.receive(message);
  }

  /** @param {number} patience */
  #ping(patience) {
    if (!this.#pinged) this.send({ type: "ping" });
    this.#pinged = true;
    this.#wait(patience, () => this.#lose(""));
  }

  /** @param {string} why The server's own words, if it had any. */
  #lose(why) {
    this.#hangUp();
    const delay = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** this.#failures++);
    // Spread out, so that a restarted server doesn't get everyone at once.
    this.#wait(delay * (0.5 + Math.random() / 2), () => this.#connect());
    if (why) this.user.trouble(`The server says: ${why}`);
    else if (proven && this.#failures > 1) this.user.trouble("The connection is lost. Reconnecting…");
    else if (!proven && this.#failures > 3) this.user.trouble(this.#unreached());
  }

  /** A browser does not tell a page why. */
  #unreached() {
    const certificate = this.offer.tls ? ", this browser may not trust its certificate there" : "";
    return `Can't reach the game's port, ${this.offer.port}. A firewall may block it${certificate}, or the server may not allow pages from ${location.origin}.`;
  }

  #hangUp() {
    clearTimeout(this.#timer);
    const socket = this.#socket;
    this.#socket = null;
    this.#welcomed = this.#pinged = false;
    if (!socket) return;
    socket.onopen = socket.onclose = socket.onmessage = null;
    socket.close();
  }

  /**
   * @param {number} ms
   * @param {() => void} then
   */
  #wait(ms, then) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(then, ms);
  }
}
