// The form: a name, and either a table that is open or a new one.

import { find, findAll, make } from "./dom.js";
import { allowed, chooseGame, chosenGame, offerHouse, offerRules, titleOf } from "./games.js";
import { requestJson } from "./requests.js";
import { keep, randomHex, recall } from "./saved.js";
import { Session } from "./session.js";

const LIST_MS = 2000;

const form = /** @type {HTMLFormElement} */ (find("#setup"));
const others = /** @type {HTMLSelectElement[]} */ (findAll("#others select"));
const newTable = /** @type {HTMLDetailsElement} */ (find("#new-table"));
/** @param {string} name */
const field = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

export class Setup {
  /** The table that the page's address names. @type {string | null} */
  #invited = null;
  /** @type {Listing | null} */
  #listing = null;
  /** What the list of tables was last drawn from. */
  #listed = "";
  /** A session under a passing name, to see which tables and bots there are. @type {Session | null} */
  #visit = null;

  /**
   * @param {Offer} offer
   * @param {(seat: SavedSeat) => void} onSeat
   * @param {(trouble: string) => void} onTrouble
   */
  constructor(offer, onSeat, onTrouble) {
    this.offer = offer;
    this.onTrouble = onTrouble;
    field("name").value = recall("name") ?? (isLoopback() ? offer.name : null) ?? "";
    field("token").value = recall("token") ?? "";
    chooseGame(new URLSearchParams(location.search).get("game") ?? offer.game);
    this.#offerBots(offer.against.filter((name) => !Object.hasOwn(offer.house, name)));
    const usual = offer.friends ? "" : (allowed(chosenGame(), "bots").find((bot) => bot in offer.house) ?? "");
    others.forEach((select, at) => {
      const name = offer.against[at] ?? usual;
      select.value = Object.hasOwn(offer.house, name) ? offer.house[name] : name;
    });
    form.addEventListener("change", () => this.#drawChoices());
    field("name").addEventListener("input", () => field("name").setCustomValidity(""));
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const seat = await this.#read(event.submitter?.dataset.table);
      if (seat) onSeat(seat);
    });
    setInterval(() => document.hidden || this.#visit?.send({ type: "list" }), LIST_MS);
    addEventListener("pagehide", () => this.#visit?.send({ type: "bye" }));
  }

  /** @param {string | null} invited */
  open(invited) {
    this.#invited = invited;
    this.#drawChoices();
    this.#drawTables();
    const visit = (this.#visit ??= new Session(this.offer, {
      hello: () => ({ name: `visitor-${randomHex()}` }),
      trouble: this.onTrouble,
      receive: (message) => {
        if (message.type === "welcome") visit.send({ type: "list" });
        // Where registration is closed, there is no looking without a name of one's own.
        if (message.type === "error" && message.code === "bad_token") this.close();
        if (message.type !== "listing") return;
        this.#listing = message;
        const bots = message.bots.filter(({ name, invitable }) => invitable && !Object.hasOwn(this.offer.house, name));
        this.#offerBots(bots.map(({ name }) => name));
        this.#drawTables();
      },
    }));
  }

  close() {
    this.#visit?.send({ type: "bye" });
    this.#visit?.close();
    this.#visit = this.#listing = null;
  }

  askForToken() {
    find("#token").hidden = false;
    field("name").focus();
  }

  /** @param {string[]} names */
  #offerBots(names) {
    for (const select of others) {
      const known = [...select.options].map(({ value }) => value);
      for (const name of names) if (!known.includes(name)) select.append(new Option(name, name));
    }
  }

  #chosen() {
    return others.slice(0, Number(field("players").value) - 1);
  }

  #drawChoices() {
    const sizes = allowed(chosenGame(), "seats");
    for (const radio of /** @type {HTMLInputElement[]} */ (findAll('[name="players"]'))) radio.disabled = !sizes.includes(radio.value);
    if (!sizes.includes(field("players").value)) field("players").value = sizes[0];
    const chosen = this.#chosen();
    for (const select of others) {
      select.hidden = !chosen.includes(select);
      offerHouse(select, chosenGame(), this.offer.house);
    }
    find("#deal").textContent = chosen.every(({ value }) => value) ? "Deal" : "Open the table";
    offerRules(chosenGame());
  }

  #drawTables() {
    const invited = this.#invited;
    const listing = this.#listing;
    const tables = listing?.tables.filter(({ table }) => (invited ? table === invited : this.offer.only_play)) ?? [];
    const rows = tables.map((table) => ({ ...table, match: listing?.running.find((each) => each.table === table.table)?.match }));
    const source = JSON.stringify([rows, invited, !listing]);
    if (source === this.#listed) return;
    this.#listed = source;
    const lines = rows.map(({ table, game, players, names, match }) => {
      const free = players - names.length;
      const about = make("span", "", make("b", "", titleOf(game)), ` with ${names.join(", ")}`, make("small", "", free ? `${free} of ${players} seats free` : "Full"));
      const watch = make("a", "button", "Watch");
      watch.href = `/matches/${match}`;
      if (free) offerRules(game);
      return make("li", "", about, free ? joinButton(table) : match ? watch : "");
    });
    if (invited && !listing) lines.push(make("li", "", make("span", "", "You are invited to a table."), joinButton(invited)));
    else if (invited && !rows.length) lines.push(make("li", "", make("span", "", "The table of this link has closed. You can set it up again.")));
    find("#tables").replaceChildren(...lines);
    const joinable = Boolean(form.querySelector("[data-table]"));
    // Somebody who has begun to set up a table is left to it.
    if (joinable !== newTable.classList.contains("second") && !newTable.contains(document.activeElement)) newTable.open = !joinable;
    newTable.classList.toggle("second", joinable);
  }

  /**
   * @param {string | undefined} joined The table, if it is one that is open.
   * @returns {Promise<SavedSeat | null>}
   */
  async #read(joined) {
    // The protocol's names are plain ASCII, and the server knows how to spell any other in that.
    const typed = field("name").value.trim();
    const { name } = /^\w[\w.-]*$/.test(typed) ? { name: typed } : await requestJson("/play/name", { name: typed }).catch(() => ({ name: "" }));
    if (!name) {
      field("name").setCustomValidity("Use some letters or digits.");
      form.reportValidity();
      return null;
    }
    const token = field("token").value && (name === recall("name") || !find("#token").hidden) ? field("token").value : undefined;
    keep("name", name);
    keep("token", token ?? null);
    if (joined !== undefined) return { name, token, join: { table: joined } };
    const taken = this.#listing?.tables.map(({ table }) => table) ?? [];
    const table = [this.#invited, this.offer.table].find((each) => each && !taken.includes(each)) ?? `${name}-${randomHex()}`;
    const invite = this.#chosen().map(({ value }) => value).filter(Boolean);
    const settings = { game: chosenGame(), players: Number(field("players").value), move_ms: this.offer.move_ms };
    return { name, token, join: { table, ...settings, invite } };
  }
}

export const isLoopback = () => /^(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)$/.test(location.hostname);

/** @param {string} table */
function joinButton(table) {
  const button = make("button", "button main", "Join");
  button.dataset.table = table;
  return button;
}
