// The page for playing: which of its screens shows, and what its buttons do.

import { embedded, find, findAll, make, setText } from "./dom.js";
import { offerRules } from "./games.js";
import { explain, Player } from "./player.js";
import { drawClock, showMatch } from "./playing.js";
import { savedSeat } from "./saved.js";
import { Setup } from "./setup.js";
import { timeLeft } from "./times.js";
import { showTable } from "./waiting.js";

// A friend's reload takes less than this, and is not worth a word.
const BRIEF_MS = 2000;
const POLL_MS = 2000;

/** @type {Offer} */
const offer = embedded("#offer");
/** @param {string} trouble */
const showTrouble = (trouble) => setText(find("#connection"), trouble);
const setup = new Setup(offer, sit, showTrouble);
/** @type {Player | null} */
let player = null;
/** Those who are away: since when, and the notice once there is one. @type {Map<string, { since: number, line?: HTMLElement }>} */
const absences = new Map();

/** @param {string} id */
function showScreen(id) {
  const screen = find(`#${id}`);
  if (!screen.hidden) return;
  const first = findAll(".screen").every(({ hidden }) => hidden);
  for (const each of findAll(".screen")) each.hidden = each !== screen;
  document.body.dataset.screen = id;
  find("#leave").hidden = id !== "waiting" && id !== "playing";
  find("#show-history").hidden = id !== "playing";
  if (!first) find("h1", screen).focus();
  scrollTo(0, 0);
}

/** @param {string | null} table */
function setAddress(table) {
  history.replaceState(null, "", table === null ? "/play" : `/play?${new URLSearchParams({ table })}`);
}

/** @param {SavedSeat} seat */
function sit(seat) {
  setup.close();
  setAddress(seat.join.table);
  find("#notice").replaceChildren();
  player = new Player(offer, seat, { changed: draw, trouble: showTrouble, unseated });
  draw();
}

/** @param {Refusal | string} why */
function unseated(why) {
  const wrongName = typeof why !== "string" && why.fatal;
  // Somebody who only needs another name, or whose old seat is gone, still wants the table of the link.
  const invited = wrongName || (!why && !player?.table && !player?.match) ? askedTable : null;
  player = null;
  absences.clear();
  showMatch(null);
  showForm(invited);
  find("#notice").replaceChildren(typeof why === "string" ? why : explain(why));
  if (wrongName && why.code === "bad_token") setup.askForToken();
}

/** @param {string | null} invited */
function showForm(invited) {
  setAddress(invited);
  setup.open(invited);
  showScreen("setup");
}

function draw() {
  if (!player) return;
  const { elsewhere, match, seat } = player;
  showScreen(elsewhere ? "elsewhere" : match ? "playing" : "waiting");
  showMatch(elsewhere ? null : player);
  if (!elsewhere && !match) showTable(player);
  if (seat.join.game) offerRules(seat.join.game);
  drawAbsences();
}

function drawAbsences() {
  const away = player && !player.elsewhere ? player.away : new Map();
  for (const [name, { line }] of absences) {
    if (away.has(name)) continue;
    line?.remove();
    absences.delete(name);
  }
  for (const [name, deadline] of away) {
    const absence = absences.get(name) ?? { since: Date.now() };
    absences.set(name, absence);
    if (Date.now() < absence.since + BRIEF_MS) continue;
    if (!absence.line) {
      const timer = make("b", "");
      timer.setAttribute("aria-live", "off");
      absence.line = make("span", "", `${name} has lost the connection. Their seat is kept for `, timer, ". ");
      find("#notice").append(absence.line);
    }
    setText(find("b", absence.line), timeLeft(deadline));
  }
}

/** @type {Record<string, () => void>} */
const actions = {
  leave: () => (player?.match && !player.match.end ? /** @type {HTMLDialogElement} */ (find("#confirm")).showModal() : player?.leave()),
  resign: () => player?.leave(),
  another: () => player?.leave(),
  rematch: () => player?.join(),
  "add-bot": () => player?.join([/** @type {HTMLSelectElement} */ (find("#bot")).value]),
  "take-back": () => location.reload(),
};
for (const [id, action] of Object.entries(actions)) document.getElementById(id)?.addEventListener("click", action);
setInterval(() => {
  drawClock();
  drawAbsences();
}, 500);
setInterval(() => document.hidden || player?.poll(), POLL_MS);

const askedTable = new URLSearchParams(location.search).get("table");
const saved = savedSeat(askedTable);
// With no link, only a seat that is still in use is gone back to.
if (saved?.session && (askedTable !== null || !saved.over)) sit(saved);
else showForm(askedTable);
