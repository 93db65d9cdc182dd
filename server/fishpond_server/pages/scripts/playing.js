// The screen of a match: the table, the history, and under them whatever the player can do.

import { spokenName } from "./cards.js";
import { Chooser } from "./chooser.js";
import { find, findAll, setText } from "./dom.js";
import { MoveList } from "./moves.js";
import { requestJson } from "./requests.js";
import { keep, recall } from "./saved.js";
import { Table } from "./table.js";
import { Telling } from "./telling.js";
import { drawTextMatch } from "./text_playing.js";
import { timeLeft } from "./times.js";
import { offerAfterwards } from "./waiting.js";

/** @import { Player } from "./player.js" */

const felt = find(".felt");
const speed = /** @type {HTMLSelectElement} */ (find("#speed"));
const moves = new MoveList(find("#log"));
const chooser = new Chooser(felt, () => draw(), (move) => current?.player.move(move));

/** @type {{ player: Player, telling: Telling, table: Table } | null} */
let current = null;
/** Whose match is on the screen. @type {Player | null} */
let shown = null;
/** What the table was last drawn from. @type {unknown[]} */
let drawn = [];
/** @type {{ turn: Turn, move: Move, text: string } | null} */
let hint = null;

/** @param {Player | null} player Whose match to show; null for none. */
export function showMatch(player) {
  if (player?.match !== current?.telling.match) {
    current?.telling.stop();
    current = null;
    chooser.offer([], []);
    document.title = "Play · fishpond";
  }
  shown = player;
  if (!player?.match) return;
  const inText = player.match.start.text !== undefined;
  for (const selector of [".felt", "#log", ".pace"]) find(selector).hidden = inText;
  for (const selector of [".in-text", "#text-log"]) find(selector).hidden = !inText;
  find("#playing h1").textContent = `A match of ${player.match.start.names.join(", ")}`;
  const focused = focusInDock();
  if (inText) return drawDock(player, player.match.turn, Boolean(player.match.end), drawTextMatch(player, player.match), focused);
  find("#listed").replaceChildren();
  current ??= { player, table: seatEveryone(player.match.start), telling: new Telling(player.match, () => Number(speed.value), draw) };
  current.telling.update();
  draw();
}

const focusInDock = () => (find("#dock").contains(document.activeElement) ? document.activeElement : null);

/** @param {Start} start */
function seatEveryone({ names, seat: you }) {
  const template = /** @type {HTMLTemplateElement} */ (find("#seat"));
  for (const element of findAll(".seat", felt)) element.remove();
  for (const [seat, name] of names.entries()) {
    const element = find(".seat", document.importNode(template.content, true));
    find(".name", element).textContent = seat === you ? `${name} (you)` : name;
    felt.append(element);
  }
  find("#caption").textContent = "";
  return new Table(felt, you);
}

/** @param {boolean} stepped Whether the table has gone on by one move. */
function draw(stepped = false) {
  if (!current) return;
  const { player, telling, table } = current;
  const { story, move, match } = telling;
  const { names, seat: you } = match.start;
  const away = names.flatMap((name, seat) => (seat !== you && player.away.has(name) ? [seat] : []));
  const wanted = [story, move, away.join()];
  if (story && wanted.some((part, at) => part !== drawn[at])) {
    drawn = wanted;
    table.draw(story, String(you), move, away);
    moves.draw(story.views[you].slice(0, move + 1), move);
    if (stepped) table.animate(story.steps[move], Number(speed.value));
  }
  const turn = telling.caughtUp ? match.turn : null;
  const focused = focusInDock();
  chooser.offer(turn?.legal ?? [], story?.names ?? names);
  drawDock(player, turn, telling.caughtUp && Boolean(match.end), prompt(telling, turn), focused);
}

/**
 * @param {Player} player
 * @param {Turn | null} turn
 * @param {boolean} over
 * @param {string} usual The prompt, if there is nothing more pressing to say.
 * @param {Element | null} focused Before the moves were offered anew.
 */
function drawDock(player, turn, over, usual, focused) {
  const dock = find("#dock");
  const begins = turn && !dock.classList.contains("yours");
  dock.classList.toggle("yours", Boolean(turn));
  find("#hint").hidden = !(turn && current);
  find("#skip").hidden = !current?.telling.behind;
  find("#keys").hidden = over || !current;
  offerAfterwards(player, over);
  const afterwards = `The match is over. ${player.company}`.trim();
  setText(find("#prompt"), current?.telling.stuck ? "The server is slow to answer. Still trying…" : player.remark || (over ? afterwards : usual));
  find("#prompt").classList.toggle("hint", find("#prompt").textContent === hint?.text);
  drawClock();
  if (begins) {
    // Where the table is taller than the screen, the cards that are face up come first: in Jambo they are the others'.
    scrollTo(0, document.body.scrollHeight);
    felt.querySelector(".seat:has([data-card])")?.scrollIntoView({ block: "nearest" });
  }
  document.title = `${turn ? "Your turn" : "Play"} · fishpond`;
  // A button that has gone would send the keyboard back to the top of the page.
  if (focused && !focused.getClientRects().length) find("#prompt").focus({ preventScroll: true });
}

/**
 * @param {Telling} telling
 * @param {Turn | null} turn
 */
function prompt({ story, move, match, behind }, turn) {
  const { game, seat: you } = match.start;
  if (!story) return "Dealing…";
  if (turn) {
    const { what } = chooser;
    if (hint?.turn === turn && hint.move[1] === what) return hint.text;
    if (game.startsWith("jambo")) return what ? `“Do I have any ${spokenName(what)}?”` : "Your turn. Which rank might you hold?";
    if (what) return what.length > 1 ? `“Got the ${spokenName(what)}?”` : `“Any ${spokenName(what)}?”`;
    return `Your turn. Pick a ${turn.legal[0][1].length > 1 ? "card" : "rank"} to ask for.`;
  }
  const { seat } = story.steps[move];
  return seat === null || seat === you ? "" : behind ? "The others are moving." : `Waiting for ${story.names[seat]}.`;
}

export function drawClock() {
  const deadline = shown?.match?.deadline;
  setText(find("#clock"), deadline ? timeLeft(deadline) : "");
}

async function askForHint() {
  const match = current?.telling.match;
  const turn = match?.turn;
  if (!match || !turn) return;
  const answer = await requestJson("/play/hint", { start: match.start, events: match.events, legal: turn.legal }).catch(() => null);
  if (match.turn !== turn) return;
  if (!answer) return setText(find("#prompt"), "There is no hint just now. It is still your turn.");
  hint = { turn, ...answer };
  chooser.pick(answer.move[1], answer.move[0]);
}

speed.value = recall("speed") ?? "1";
speed.addEventListener("change", () => keep("speed", speed.value));
find("#hint").addEventListener("click", askForHint);
find("#skip").addEventListener("click", () => current?.telling.skip());
// On a small screen the history has no place beside the table, and is lent to a dialog.
const history = find("#playing aside");
find("#show-history").addEventListener("click", () => {
  find("#history").append(history);
  requestAnimationFrame(() => moves.scrollToCurrent());
});
find("#history").addEventListener("close", () => find("#playing").append(history));
