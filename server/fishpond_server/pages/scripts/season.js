// A season's page: keeping its results up to date, uploading a bot, and showing an author their own uploads.

import { copy, find, flash, make, setText } from "./dom.js";
import { patchInPlace } from "./patch.js";
import { request, sleep } from "./requests.js";
import { randomHex } from "./saved.js";
import { localise, timeOfDay } from "./times.js";

/**
 * @typedef {{ id: string, version: string, file_name: string, arrived: string, state: string,
 *   playing: boolean, benched: string | null, report: string, log: string, failure: string }} Upload
 * @typedef {{ match: string, names: string[], scores: number[], seat: number, forfeits: string }} Loss
 * @typedef {{ name: string, token: string }} Who
 */

const RESULTS_MS = 5000;
const CHECK_MS = 1500;

/** @param {string} selector */
const field = (selector) => /** @type {HTMLInputElement} */ (find(selector));

/**
 * What this tab remembers until it is closed, since the next person at the machine must not find a token.
 * @type {{ who?: Who, made: Record<string, string> }} `made` has the new tokens that the server has yet to confirm.
 */
const tab = { made: {} };

/** @param {() => void} use A browser may refuse all storage. */
function withStorage(use) {
  try {
    use();
  } catch {}
}

const remember = () => withStorage(() => sessionStorage.setItem("fishpond entry", JSON.stringify(tab)));

async function followResults() {
  let updatedAt = Date.now();
  while (true) {
    await sleep(RESULTS_MS);
    if (document.hidden) continue;
    const text = await request(location.href).then((response) => response.text()).catch(() => null);
    if (text !== null) {
      const page = new DOMParser().parseFromString(text, "text/html");
      localise(page);
      if (document.getElementById("closed") && !page.getElementById("closed")) say("The season is open again.");
      patchInPlace(find("main"), find("main", page));
      updatedAt = Date.now();
    }
    setText(find("#stale"), text === null ? `The server is not answering. This page is as it was at ${timeOfDay(updatedAt)}.` : "");
  }
}

/** @param {string} text */
function say(text, bad = false) {
  setText(find("#said"), text);
  find("#said").classList.toggle("bad", bad);
  if (bad) find("#said").scrollIntoView({ block: "nearest" });
}

/**
 * The server's answer, which has an `error` if it is a refusal, and `lost` if there was none.
 * @param {Who} who
 * @param {Record<string, string>} [query]
 * @param {BodyInit} [body] To post.
 */
async function ask(who, query, body) {
  const { name, token } = who;
  const options = { method: body === undefined ? "GET" : "POST", body, headers: { Authorization: `Bearer ${encodeURIComponent(token)}` } };
  const answer = await fetch(`${find("#entry").dataset.uploads}?${new URLSearchParams({ name, ...query })}`, options)
    .then(async (response) => ({ lost: response.status === 503, ...(await response.json()) }))
    .catch(() => ({ lost: true, error: "The server did not answer. Try again." }));
  if (answer.claimed || !answer.error) signIn(who);
  return answer;
}

/** @param {Who} who Whose token the server has taken as the name's. Only then is a new one shown. */
function signIn(who) {
  if (tab.made[keyOf(who.name)] === who.token) {
    delete tab.made[keyOf(who.name)];
    field("#token").value = who.token;
    setText(find("#new-token b"), who.name);
    setText(find("#new-token code"), who.token);
    find("#new-token").hidden = false;
  }
  tab.who = who;
  remember();
}

/** @param {string} name Which may be one of an object's own, such as `constructor`. */
const keyOf = (name) => `for ${name.toLowerCase()}`;

/** With no token given, it is a new one: the same on every try, since one that got no answer may have claimed the name. */
function whoIsAsking(mayBeNew = false) {
  const name = field("#name").value.trim();
  const given = field("#token").value.trim();
  if (!given && mayBeNew) tab.made[keyOf(name)] ??= Array.from({ length: 5 }, randomHex).join("");
  remember();
  return { name, token: given || tab.made[keyOf(name)] || "" };
}

/** @param {Upload} upload */
function standing({ state, playing, benched }) {
  if (benched) return ["forfeit", "Benched"];
  if (state === "accepted") return playing ? ["won", "Playing"] : ["", "Replaced"];
  return state === "rejected" ? ["forfeit", "Rejected"] : ["", "Being checked"];
}

/**
 * @param {Who} who
 * @param {Upload} upload
 * @param {number} order
 */
function uploadRow(who, upload, order) {
  const [kind, words] = standing(upload);
  const arrived = make("time", "");
  arrived.dateTime = upload.arrived;
  const title = [make("span", `outcome ${kind}`, words), make("b", "", upload.file_name), make("span", "version", upload.version), make("small", "", arrived)];
  const row = make("details", "", make("summary", "", ...title));
  row.open = order === 0;
  if (words === "Replaced") {
    const choose = find("summary", row).appendChild(make("button", "button small choose", "Play this one"));
    choose.addEventListener("click", async () => {
      const { error } = await ask(who, { choose: upload.id }, "");
      say(error ?? `Version ${upload.version} now plays.`, Boolean(error));
      if (!error) showOwn(who).then(() => find("#own summary").focus());
    });
  }
  for (const [heading, text] of [["Why it is benched", upload.benched], ["Its last failure", upload.failure], ["Its check", upload.report], ["What it last printed", upload.log]]) {
    if (text) row.append(make("h3", "", heading ?? ""), Object.assign(make("pre", "", text), { tabIndex: 0 }));
  }
  return row;
}

/**
 * @param {Who} who
 * @param {Loss} loss
 */
function lossRow(who, { match, names, scores, seat, forfeits }) {
  const lineup = make("span", "lineup", ...names.map((name, at) => make("span", "", `${name} `, make("b", "", forfeits ? "" : `${scores[at]}`))));
  const link = make("a", "", lineup, make("small", "forfeits", forfeits));
  link.href = `/matches/${match}?seat=${seat}`;
  const save = make("button", "button small", "Save it with your notes");
  save.addEventListener("click", async () => {
    const { page, error } = await ask(who, { match });
    if (error) return say(error, true);
    Object.assign(make("a", ""), { download: `${match}.html`, href: URL.createObjectURL(new Blob([page], { type: "text/html" })) }).click();
  });
  return make("li", "", link, save);
}

let following = 0;

/**
 * Until every upload has been checked, or something else is asked for.
 * @param {Who} who
 * @param {string} [sent] The id of the upload whose answer is awaited.
 */
async function showOwn(who, sent, bringIntoView = false) {
  const turn = ++following;
  for (let shown = ""; turn === following; await sleep(CHECK_MS)) {
    const own = await ask(who);
    if (turn !== following) return;
    if (own.lost && sent) continue;
    if (own.error) return say(own.error, true);
    /** @type {Upload[]} */
    const uploads = own.uploads;
    const panel = find("#own");
    if (shown !== (shown = JSON.stringify(uploads))) {
      panel.replaceChildren(make("h2", "", `The uploads of ${who.name}`), ...uploads.map((upload, order) => uploadRow(who, upload, order)));
      if (!uploads.length) panel.append(make("p", "quiet", "There are none in this season."));
      if (own.losses.length) panel.append(make("h3", "", "Its latest losses"), make("ul", "feed", ...own.losses.map((/** @type {Loss} */ loss) => lossRow(who, loss))));
      localise(panel);
      panel.hidden = false;
      if (bringIntoView) panel.scrollIntoView({ block: "nearest" });
      bringIntoView = false;
    }
    const state = uploads.find(({ id }) => id === sent)?.state;
    if (state === "accepted") say("Accepted. You can close this page.");
    if (state === "rejected") say("Rejected. Its check says why. Any earlier good upload goes on playing.", true);
    if (uploads.every(({ state }) => state !== "waiting")) return;
  }
}

async function upload() {
  const [file] = field("#file").files ?? [];
  const mostMb = Number(find("#entry").dataset.mostMb);
  if (!file) return say("Choose the bot's file first.", true);
  if (file.size > mostMb * 2 ** 20) return say(`It has ${file.size.toLocaleString()} bytes, and an upload may have ${(mostMb * 2 ** 20).toLocaleString()}.`, true);
  // A browser won't read a file that has changed since it was chosen.
  const data = await file.arrayBuffer().catch(() => null);
  if (!data) {
    field("#file").value = "";
    return say(`${file.name} has changed or moved since you chose it. Choose it again.`, true);
  }
  const who = whoIsAsking(true);
  following++;
  say("Uploading…");
  const answer = await ask(who, { file: file.name }, data);
  if (answer.error) return say(answer.error, true);
  say("It has arrived, and counts even if you leave. It is being built and checked…");
  showOwn(who, answer.id);
}

/** @param {SubmitEvent} event */
async function submit(event) {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (event.submitter);
  if (button.id === "show") {
    say("");
    return showOwn(whoIsAsking(), undefined, true);
  }
  button.disabled = true;
  await upload();
  button.disabled = false;
}

if (document.getElementById("entry")) {
  find("#entry").addEventListener("submit", submit);
  find("#copy").addEventListener("click", () => copy(find("#new-token code").textContent ?? "") && flash(find("#copy"), "Copied"));
  // Or a new name would be claimed, unseen, with the last one's token.
  field("#name").addEventListener("input", () => field("#token").value === tab.who?.token && (field("#token").value = ""));
  withStorage(() => Object.assign(tab, JSON.parse(sessionStorage.getItem("fishpond entry") ?? "{}")));
  if (tab.who) {
    field("#name").value = tab.who.name;
    field("#token").value = tab.who.token;
    showOwn(tab.who);
  }
}
followResults();
