// The card table. The server says what each view shows after each move, so no rule of the games is here.

const STEP_MS = 1400;
const POLL_MS = 700;
// Pixels that show a card's corner. A hand with less takes two rows.
const NARROWEST_CARD = 16;
// The selector keeps phones from drawing a suit as an emoji.
const SUITS = { C: "♣\ufe0e", D: "♦\ufe0e", H: "♥\ufe0e", S: "♠\ufe0e" };
const SUIT_NAMES = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const ICONS = { Play: "M8 5v14l11-7z", Pause: "M7 5h3.5v14H7zM13.5 5H17v14h-3.5z" };

const $ = (selector, root = document) => root.querySelector(selector);
const viewer = $("#viewer");
const felt = $(".felt");
const seats = [...document.querySelectorAll(".seat")];
const slider = $("#slider");
const log = $("#log");
const calm = matchMedia("(prefers-reduced-motion: reduce)");
// Inside a report, the page has no address, and takes the height that it needs.
const framed = location.href === "about:srcdoc";

const asked = new URLSearchParams(location.search);
let story = JSON.parse($("#story").textContent);
let view = Object.hasOwn(story.views, asked.get("seat")) ? asked.get("seat") : viewer.dataset.view;
let move = 0;
let timer = null;
let addressTimer = null;

const lastMove = () => story.steps.length - 1;
const isLive = () => story.state !== "stored";
const rankText = (rank) => (rank === "T" ? "10" : rank);
const cardsOf = (hand) => (hand ? hand.split(" ") : []);

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

function cardFace(card) {
  if (!card) return make("span", "card back");
  const [rank, suit] = card;
  const corner = make("b", "", `${rankText(rank)}\n${SUITS[suit]}`);
  const face = make("span", "DH".includes(suit) ? "card red" : "card", corner, make("i", "", SUITS[suit]));
  face.dataset.card = card;
  return face;
}

function drawHand(element, seat) {
  const frames = story.views[view];
  const hand = frames[move].hands[seat];
  const count = story.steps[move].counts[seat];
  const cards = hand === null ? Array(count).fill(null) : cardsOf(hand);
  const before = move ? cardsOf(frames[move - 1].hands[seat]) : cards;
  const faces = cards.map(cardFace);
  faces.forEach((face, at) => face.classList.toggle("new", Boolean(cards[at]) && !before.includes(cards[at])));
  element.classList.toggle("crowded", count * NARROWEST_CARD > element.clientWidth - 30);
  element.style.setProperty("--row", Math.ceil(count / 2) - 1);
  element.replaceChildren(...faces.map((face) => make("span", "slot", face)));
  const spoken = hand ? cards.map((card) => `${rankText(card[0])} of ${SUIT_NAMES[card[1]]}`).join(", ") : "";
  element.role = "img";
  element.ariaLabel = spoken || (count ? `${count} hidden` : "no cards");
}

function drawSeat(element, seat) {
  const step = story.steps[move];
  const laid = move ? story.steps[move - 1].sets[seat].length : 0;
  const happened = (type) =>
    story.steps.slice(0, move + 1).some(({ events }) => events.some((e) => e.type === type && e.seat === seat));
  const won = move === lastMove() && story.winners?.includes(seat);
  const status = won ? "winner" : happened("forfeit") ? "forfeited" : happened("out") ? "out" : "";
  drawHand($(".hand", element), seat);
  const sets = [...step.sets[seat]].map((rank, at) => make("span", at < laid ? "set" : "set new", rankText(rank)));
  $(".sets", element).replaceChildren(...sets);
  $(".score", element).textContent = step.scores[seat];
  $(".status", element).textContent = status || (step.seat === seat ? "to move" : "");
  $(".says", element).textContent = step.says[seat] ?? "";
  element.classList.toggle("winner", Boolean(won));
  element.classList.toggle("acting", step.events.some((event) => event.type === "ask" && event.seat === seat));
}

function drawLog() {
  const lines = story.views[view].map(({ words }, at) => {
    const line = make("li", "", words.join(at ? " " : "\n"));
    line.dataset.move = at || "deal";
    return line;
  });
  log.replaceChildren(...lines);
}

function drawCaption() {
  // The deal's words list every card, and the table shows those already.
  const dealt = story.steps[0].sets.some(Boolean) ? ", and the sets among them are laid" : "";
  const told = move ? story.views[view][move].words : [`The cards are dealt${dealt}.`];
  const ending = story.state === "storing" ? "The match is over. Its result is being stored…" : story.result;
  $("#caption").replaceChildren(...(move === lastMove() && ending ? [make("strong", "", ending)] : []), told.join(" "));
}

function draw() {
  const { pond } = story.steps[move];
  seats.forEach(drawSeat);
  drawCaption();
  $(".pile b").textContent = pond;
  $(".pile").classList.toggle("dry", !pond);
  slider.max = lastMove();
  slider.value = move;
  slider.ariaValueText = `${move} of ${lastMove()}`;
  $("#counter").replaceChildren(make("span", "", "Move "), slider.ariaValueText);
  $("#first").ariaDisabled = $("#back").ariaDisabled = move === 0;
  $("#last").ariaDisabled = $("#next").ariaDisabled = move === lastMove();
  $("[aria-current]", log)?.removeAttribute("aria-current");
  const line = log.children[move];
  line.ariaCurrent = "step";
  log.scrollTop = line.offsetTop - (log.clientHeight - line.offsetHeight) / 2;
  $("#link").search = new URLSearchParams(view === "all" ? { move } : { move, seat: view });
}

function fly(card, from, to, order) {
  const table = felt.getBoundingClientRect();
  const face = felt.appendChild(cardFace(card));
  face.classList.add("flying");
  delete face.dataset.card;
  const at = (element) => {
    const box = element.getBoundingClientRect();
    const left = box.left - table.left + (box.width - face.offsetWidth) / 2;
    return { left: `${left}px`, top: `${box.top - table.top + (box.height - face.offsetHeight) / 2}px` };
  };
  const pace = Number($("#speed").value);
  const frames = [{ ...at(from), opacity: 0 }, { opacity: 1, offset: 0.15 }, { opacity: 1, offset: 0.85 }, { ...at(to), opacity: 0 }];
  const timing = { duration: 520 / pace, delay: (order * 130) / pace, easing: "ease-in-out", fill: "both" };
  face.animate(frames, timing).onfinish = () => face.remove();
}

function animate() {
  let order = 0;
  const hand = (seat) => $(".hand", seats[seat]);
  for (const event of story.steps[move].events) {
    const to = hand(event.seat);
    if (event.type === "ask") for (const card of event.cards) fly(card, hand(event.target), to, order++);
    if (event.type === "draw" || event.type === "deal") fly(event.card, $(".pile"), to, order++);
    if (event.type === "set") fly(event.cards[0], hand(event.source), $(".sets", seats[event.seat]), (order += 2));
  }
}

function go(wanted) {
  const from = move;
  move = Math.max(0, Math.min(lastMove(), wanted));
  for (const face of felt.querySelectorAll(".flying")) face.remove();
  draw();
  if (move === from + 1 && !calm.matches) animate();
}

// Browsers refuse to change the address many times a second.
function remember() {
  if (framed) return;
  clearTimeout(addressTimer);
  addressTimer = setTimeout(() => history.replaceState(null, "", $("#link").href), 150);
}

function setPlaying(playing) {
  clearTimeout(timer);
  timer = playing ? setTimeout(advance, STEP_MS / $("#speed").value) : null;
  const label = playing ? "Pause" : "Play";
  $("#play").ariaLabel = $("#play").title = label;
  $("#play path").setAttribute("d", ICONS[label]);
}

function advance() {
  if (move < lastMove()) go(move + 1);
  if (!isLive()) remember();
  setPlaying(move < lastMove() || isLive());
}

function seek(wanted) {
  // At the newest move of a running match, the table goes on following it.
  setPlaying(isLive() && wanted >= lastMove());
  go(wanted);
  remember();
}

function togglePlay() {
  if (timer) return setPlaying(false);
  if (move < lastMove() || isLive()) return advance();
  seek(0);
  setPlaying(true);
}

async function follow() {
  try {
    const response = await fetch(viewer.dataset.source, { signal: AbortSignal.timeout(30000) });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = await response.json();
    const following = timer && move === lastMove();
    if (fresh.state === "stored") {
      // The page of a stored match has every view.
      return location.replace(`?move=${Math.min(following ? Infinity : move, fresh.steps.length - 1)}`);
    }
    if (JSON.stringify(fresh) !== JSON.stringify(story) && fresh.steps.length >= story.steps.length) {
      story = fresh;
      drawLog();
      go(following ? lastMove() : move);
    }
    $(".on-air").textContent = "Live";
  } catch {
    $(".on-air").textContent = "Reconnecting…";
  }
  setTimeout(follow, POLL_MS);
}

const actions = {
  first: () => seek(0),
  back: () => seek(move - 1),
  next: () => seek(move + 1),
  last: () => seek(lastMove()),
  play: togglePlay,
};
const keys = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last", " ": "play" };

for (const [id, action] of Object.entries(actions)) $(`#${id}`).addEventListener("click", action);
slider.addEventListener("input", () => seek(Number(slider.value)));
log.addEventListener("click", ({ target }) => target.parentNode === log && seek([...log.children].indexOf(target)));
$("#views").addEventListener("change", ({ target }) => {
  view = target.value;
  drawLog();
  go(move);
  remember();
});
$("#link").addEventListener("click", async (event) => {
  if (!navigator.clipboard || event.ctrlKey || event.metaKey) return;
  const link = event.currentTarget;
  event.preventDefault();
  try {
    await navigator.clipboard.writeText(link.href);
  } catch {
    return location.assign(link.href);
  }
  link.textContent = "Link copied";
  setTimeout(() => (link.textContent = "Link to this move"), 1500);
});
// Left and right always step. Up and down are left to the list of views and the speed.
document.addEventListener("keydown", (event) => {
  if (!Object.hasOwn(keys, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " " && event.target.matches("button, select")) return;
  event.preventDefault();
  actions[keys[event.key]]();
});

addEventListener("resize", () => seats.forEach(drawSeat));
if (framed) {
  document.body.classList.add("framed");
  new ResizeObserver(() => (frameElement.height = document.body.offsetHeight + 1)).observe(document.body);
}

seats.forEach((seat, at) => seat.classList.toggle("lower", at >= seats.length / 2));
$(`#views [value="${view}"]`).checked = true;
drawLog();
move = Math.max(0, Math.min(lastMove(), asked.has("move") ? parseInt(asked.get("move")) || 0 : isLive() ? lastMove() : 0));
draw();
if (isLive()) {
  setPlaying(!asked.has("move"));
  setTimeout(follow, POLL_MS);
}
