// The page of a match: stepping through it, and following it while it runs.

import { Chances, reviewUpTo } from "./chances.js";
import { copy, embedded, find, flash, isPlainKey, setText } from "./dom.js";
import { follow } from "./follow.js";
import { MoveList } from "./moves.js";
import { requestJson } from "./requests.js";
import { STEP_MS, Table } from "./table.js";
import { TextTable } from "./text_table.js";

const ICONS = { Play: "M8 5v14l11-7z", Pause: "M7 5h3.5v14H7zM13.5 5H17v14h-3.5z" };
// This many moves behind a running match, they are shown twice as fast.
const FAR_BEHIND = 10;

const { view: firstView = "", address } = find("#viewer").dataset;
const slider = /** @type {HTMLInputElement} */ (find("#slider"));
const speed = /** @type {HTMLSelectElement} */ (find("#speed"));
const link = /** @type {HTMLAnchorElement} */ (find("#link"));
const asked = new URLSearchParams(location.search);
// Inside a report, the page has no address, and takes the height that it needs.
const framed = location.href === "about:srcdoc";

/** @type {Story} */
let story = embedded("#story");
const live = story.state !== "stored";
/** By view; null for one that has none, or not yet. @type {Record<string, Review | null>} */
const reviews = live ? {} : embedded("#reviews");
let view = Object.hasOwn(story.views, asked.get("seat") ?? "") ? String(asked.get("seat")) : firstView;
let move = 0;
let playing = false;
let trouble = "";
let stepTimer = 0;
let addressTimer = 0;

const table = new (story.text ? TextTable : Table)(find(".felt"));
const moves = new MoveList(find("#log"), story.text);
const chances = new Chances(find("#chances"), story, seek);
const lastMove = () => story.steps.length - 1;

function draw() {
  // A seat's view holds nothing that the seat had yet to learn.
  const seated = view !== "all" && view !== "spectator";
  const whole = reviews[view] ?? null;
  const review = whole && seated ? reviewUpTo(whole, move) : whole;
  const notes = story.notes?.filter(({ seat }) => view === "all" || view === String(seat)) ?? [];
  table.draw(story, view, move);
  chances.draw(review, move);
  moves.draw(story.views[view].slice(0, seated ? move + 1 : undefined), move, [...(review?.marks ?? []), ...notes]);
  slider.max = String(lastMove());
  slider.value = String(move);
  slider.setAttribute("aria-valuetext", `${move} of ${lastMove()}`);
  find("#counter").textContent = `Move ${move} of ${lastMove()}`;
  for (const id of ["#first", "#back"]) find(id).setAttribute("aria-disabled", String(move === 0));
  for (const id of ["#last", "#next"]) find(id).setAttribute("aria-disabled", String(move === lastMove()));
  link.search = `move=${move}${view === firstView && (view === "all" || live) ? "" : `&seat=${view}`}`;
  drawState();
}

function drawState() {
  const label = playing ? "Pause" : "Play";
  find("#play").title = label;
  find("#play").setAttribute("aria-label", label);
  find("#play path").setAttribute("d", ICONS[label]);
  if (!live) return;
  const behind = story.state === "stored" ? "Over. Showing the rest." : "Catching up";
  const state = trouble || (!playing ? "Paused" : story.state === "stored" || move < lastMove() - 1 ? behind : "Live");
  setText(find(".on-air"), state);
  find(".on-air").classList.toggle("still", state !== "Live");
}

/** @param {number} wanted */
function go(wanted) {
  const from = move;
  move = Math.max(0, Math.min(lastMove(), wanted));
  draw();
  table.animate(move === from + 1 ? story.steps[move] : null, Number(speed.value));
}

// Browsers refuse to change the address many times a second.
function remember() {
  clearTimeout(addressTimer);
  if (framed) return;
  addressTimer = setTimeout(() => history.replaceState(null, "", live && playing ? location.pathname : link.href), 150);
}

/** @param {boolean} wanted */
function setPlaying(wanted) {
  clearTimeout(stepTimer);
  playing = wanted;
  const hurry = live && lastMove() - move > FAR_BEHIND ? 2 : 1;
  stepTimer = playing ? setTimeout(advance, STEP_MS / Number(speed.value) / hurry) : 0;
  drawState();
}

function advance() {
  stepTimer = 0;
  if (move < lastMove()) {
    go(move + 1);
    setPlaying(move < lastMove() || live);
    remember();
  } else if (live && story.state === "stored") openStored();
}

/** @param {number} wanted */
function seek(wanted) {
  go(wanted);
  // At the newest move of a running match, the table goes on following it.
  setPlaying(live && move === lastMove());
  remember();
}

function togglePlay() {
  if (playing) setPlaying(false);
  else if (move < lastMove() || live) {
    setPlaying(true);
    clearTimeout(stepTimer);
    advance();
  } else {
    go(0);
    setPlaying(true);
  }
  remember();
}

/** The page of a stored match has every view. */
function openStored() {
  clearTimeout(addressTimer);
  location.replace(`?move=${move}`);
}

/** @param {Story} fresh */
function hear(fresh) {
  // A game in text has a step for each sentence while it runs, and one for each move once it is stored.
  if (fresh.steps.length < story.steps.length && fresh.state !== "stored") return;
  const changed = JSON.stringify(fresh) !== JSON.stringify(story);
  story = fresh;
  move = Math.min(move, lastMove());
  if (changed) draw();
  if (playing && !stepTimer) advance();
  else if (!playing && story.state === "stored") openStored();
}

async function loadReview() {
  const wanted = view;
  if (live || !address || story.text || wanted === "spectator" || wanted in reviews) return;
  reviews[wanted] = null;
  try {
    reviews[wanted] = await requestJson(`${address}/review?seat=${wanted}`);
    draw();
    moves.scrollToCurrent();
  } catch {
    // The replay does without it, and choosing the view again asks again.
    delete reviews[wanted];
  }
}

/** @type {Record<string, () => void>} */
const actions = {
  first: () => seek(0),
  back: () => seek(move - 1),
  next: () => seek(move + 1),
  last: () => seek(lastMove()),
  play: togglePlay,
};
/** @type {Record<string, string>} */
const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last", " ": "play" };

for (const [id, action] of Object.entries(actions)) find(`#${id}`).addEventListener("click", action);
// A button that was clicked would take the next Space for itself.
find(".buttons").addEventListener("mousedown", (event) => {
  event.preventDefault();
  find("#play").focus({ preventScroll: true });
});
slider.addEventListener("input", () => seek(Number(slider.value)));
moves.list.addEventListener("click", ({ target }) => {
  const at = [...moves.list.children].findIndex((line) => target instanceof Node && line.contains(target));
  if (at >= 0) seek(at);
});
find("#views").addEventListener("change", ({ target }) => {
  view = /** @type {HTMLInputElement} */ (target).value;
  go(move);
  moves.scrollToCurrent();
  remember();
  loadReview();
});
link.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || !copy(link.href)) return;
  event.preventDefault();
  flash(link, "Link copied");
});
// Left and right always step. Up and down are left to the list of views and the speed.
document.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(keys, event.key) || !isPlainKey(event)) return;
  if (event.key === " " && event.target instanceof Element && event.target.matches("button, select")) return;
  event.preventDefault();
  actions[keys[event.key]]();
});
if (framed) {
  document.body.classList.add("framed");
  new ResizeObserver(() => frameElement?.setAttribute("height", String(document.body.offsetHeight + 1))).observe(document.body);
}

/** @type {HTMLInputElement} */ (find(`#views [value="${view}"]`)).checked = true;
move = Math.max(0, Math.min(lastMove(), asked.has("move") ? parseInt(String(asked.get("move"))) || 0 : live ? lastMove() : 0));
draw();
loadReview();
if (live && address) {
  setPlaying(!asked.has("move"));
  follow(address, hear, (text) => {
    trouble = text;
    drawState();
  });
}
