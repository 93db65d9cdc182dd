// The page for playing: which of its screens shows, and what its buttons do.

import { embedded, find, findAll, setText } from "./dom.js";
import { offerRules } from "./games.js";
import { newsOf, showNotice } from "./news.js";
import { confirmLeaving, explain, Player } from "./player.js";
import { drawClock, showMatch } from "./playing.js";
import { savedSeat } from "./saved.js";
import { Setup } from "./setup.js";
import { showTable } from "./waiting.js";

const POLL_MS = 2000;

/** @type {Offer} */
const offer = embedded("#offer");
/** @param {string} trouble */
const showTrouble = (trouble) => setText(find("#connection"), trouble);
const setup = new Setup(offer, sit, showTrouble);
/** @type {Player | null} */
let player = null;

/** @param {string} id */
function showScreen(id) {
  const screen = find(`#${id}`);
  if (!screen.hidden) return;
  const first = findAll(".screen").every(({ hidden }) => hidden);
  for (const each of findAll(".screen")) each.hidden = each !== screen;
  document.body.dataset.screen = id;
  find("#leave").hidden = id !== "waiting" && id !== "playing";
  find("#show-history").hidden = id !== "playing";
  // A table can be taller than the screen, and its dock is always in view.
  find(id === "playing" ? "#dock" : "main").prepend(find("#notice"));
  find(id === "playing" ? "#dock" : "#waiting").append(find("#afterwards"));
  find("#last-table").hidden ||= id !== "setup";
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
  player = new Player(offer, seat, { changed: draw, trouble: showTrouble, unseated });
  draw();
}

/** @param {Refusal | string} why */
function unseated(why) {
  const refusal = typeof why === "string" ? null : why;
  player = null;
  showMatch(null);
  // Somebody who only needs another name, or whose old seat is gone, still wants the table of the link.
  showForm(refusal && askedTable);
  showNotice(typeof why === "string" ? why : explain(why));
  if (refusal?.code === "bad_token") setup.askForToken();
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
  drawNews();
}

function drawNews() {
  if (player) showNotice(...(player.elsewhere ? [] : newsOf(player)));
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
  drawNews();
}, 500);
setInterval(() => document.hidden || player?.poll(), POLL_MS);

confirmLeaving(offer);
const askedTable = new URLSearchParams(location.search).get("table");
const saved = savedSeat(askedTable);
// With no link, only a seat that is still in use is gone back to.
if ((saved?.session || saved?.match) && (askedTable !== null || !saved.over)) sit(saved);
else {
  showForm(askedTable);
  find("#last-table").hidden = !saved?.over;
  find("#last-table").addEventListener("click", () => saved && sit(saved));
}
