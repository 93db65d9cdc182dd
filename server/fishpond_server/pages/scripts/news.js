// What has befallen the players, in any game and on any screen, and what comes of it.

import { find, findAll, make, setText } from "./dom.js";
import { SEE_TERMINAL } from "./player.js";
import { timeLeft } from "./times.js";

/** @import { Player } from "./player.js" */

// A friend's reload takes less than this, and is not worth a word.
const BRIEF_MS = 2000;
/** @type {Record<string, string>} */
const CAUSES = { timeout: "ran out of time", illegal: "made three illegal moves", disconnect: "crashed or stayed away too long", resign: "gave up" };

const notice = find("#notice");
/** What it was last drawn from. */
let drawn = "";

/** @param {...(string | number)} parts A number is a deadline, and is counted down to. */
export function showNotice(...parts) {
  if (drawn !== (drawn = JSON.stringify(parts))) notice.replaceChildren(...parts.filter(Boolean).map((part) => (typeof part === "string" ? part : make("b", ""))));
  const deadlines = parts.filter((part) => typeof part === "number");
  findAll("b", notice).forEach((timer, at) => {
    timer.setAttribute("aria-live", "off");
    setText(timer, timeLeft(deadlines[at]));
  });
}

/** @param {Player} player */
export function newsOf(player) {
  const { away, match, seat: { name: own }, typed } = player;
  const { names = [], seat: you = -1 } = match?.start ?? {};
  const forfeits = match?.events.filter((event) => event.type === "forfeit") ?? [];
  const gone = forfeits.map(({ seat, why }) => {
    const crashed = why === "disconnect" && player.isOwnBot(names[seat]);
    const cause = crashed ? "crashed" : why === "disconnect" && seat === you ? "were away too long" : (CAUSES[why] ?? "left");
    const next = match?.end ? "" : seat === you ? "The others play on. " : "The referee plays for them. ";
    return `${seat === you ? "You" : names[seat]} ${cause}, and so forfeited. ${crashed ? `${SEE_TERMINAL} ` : next}`;
  });
  const lastRival = names.length - forfeits.length === 2 && !forfeits.some(({ seat }) => seat === you);
  const outcome = !match ? "their seat is freed" : lastRival ? "you win by forfeit" : "they forfeit";
  const absent = [...away].filter(([, { since }]) => Date.now() >= since + BRIEF_MS);
  return [
    typed && `Somebody else here is called ${typed}, so you are ${own}. `,
    ...gone,
    ...absent.flatMap(([name, { until }]) => [`${name} has lost the connection. Unless they are back in `, until, `, ${outcome}. `]),
  ];
}
