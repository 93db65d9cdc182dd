// A season's page: keeping its results up to date, uploading a bot, and showing an author their own uploads.

import { copy, find, flash, make, setText } from "./dom.js";
import { patchInPlace } from "./patch.js";
import { request, sleep } from "./requests.js";
import { localise, timeOfDay } from "./times.js";

/**
 * @typedef {{ id: string, version: string, file_name: string, arrived: string, state: string,
 *   playing: boolean, benched: string | null, report: string, log: string, failure: string }} Upload
 * @typedef {{ match: string, names: string[], scores: number[], seat: number, outcome: string }} Loss
 */

const RESULTS_MS = 5000;
const CHECK_MS = 1500;

/** @param {string} selector */
const field = (selector) => /** @type {HTMLInputElement} */ (find(selector));

async function followResults() {
  let updatedAt = Date.now();
  while (true) {
    await sleep(RESULTS_MS);
    if (document.hidden) continue;
    const text = await request(location.href).then((response) => response.text()).catch(() => null);
    if (text !== null) {
      const page = new DOMParser().parseFromString(text, "text/html");
      localise(page);
      for (const part of ["#about", "#results"]) patchInPlace(find(part), find(part, page));
      updatedAt = Date.now();
    }
    setText(find("#stale"), text === null ? `The server is not answering. This page is as it was at ${timeOfDay(updatedAt)}.` : "");
  }
}

/** @param {string} text */
function say(text, bad = false) {
  setText(find("#said"), text);
  find("#said").classList.toggle("bad", bad);
}

/**
 * The server's answer, which has an `error` if it is a refusal, and `lost` if there was none.
 * @param {{ name: string, token: string }} who
 * @param {File} [file] To upload.
 * @param {string} [match] To have the replay of.
 */
async function ask({ name, token }, file, match) {
  const query = new URLSearchParams({ name, ...(file && { file: file.name }), ...(match && { match }) });
  const options = { method: file ? "POST" : "GET", body: file, headers: { Authorization: `Bearer ${encodeURIComponent(token)}` } };
  try {
    const response = await fetch(`${find("#entry").dataset.uploads}?${query}`, options);
    return { lost: response.status === 503, ...(await response.json()) };
  } catch {
    return { lost: true, error: "The server did not answer, or the file could not be read." };
  }
}

/** @param {Upload} upload */
function standing({ state, playing, benched }) {
  if (benched) return ["forfeit", "Benched"];
  if (state === "accepted") return playing ? ["won", "Playing"] : ["", "Replaced"];
  return state === "rejected" ? ["forfeit", "Rejected"] : ["", "Being checked"];
}

/**
 * @param {Upload} upload
 * @param {number} order
 */
function uploadRow(upload, order) {
  const [kind, words] = standing(upload);
  const arrived = make("time", "");
  arrived.dateTime = upload.arrived;
  const title = [make("span", `outcome ${kind}`, words), make("b", "", upload.file_name), make("span", "version", upload.version), make("small", "", arrived)];
  const row = make("details", "", make("summary", "", ...title));
  row.open = order === 0;
  for (const [heading, text] of [["Why it is benched", upload.benched], ["Its last failure", upload.failure], ["Its check", upload.report], ["What it last printed", upload.log]]) {
    if (text) row.append(make("h3", "", heading ?? ""), Object.assign(make("pre", "", text), { tabIndex: 0 }));
  }
  return row;
}

/**
 * @param {{ name: string, token: string }} who
 * @param {Loss} loss
 */
function lossRow(who, { match, names, scores, seat, outcome }) {
  const lineup = make("span", "lineup", ...names.map((name, at) => make("span", "", `${name} `, make("b", "", `${scores[at]}`))));
  const link = make("a", "", lineup, make("small", "", outcome === "lost" ? "" : `Forfeit: ${outcome}`));
  link.href = `/matches/${match}?seat=${seat}`;
  const save = make("button", "button small", "Save it with your notes");
  save.addEventListener("click", async () => {
    const { page, error } = await ask(who, undefined, match);
    if (error) return say(error, true);
    Object.assign(make("a", ""), { download: `${match}.html`, href: URL.createObjectURL(new Blob([page], { type: "text/html" })) }).click();
  });
  return make("li", "", link, save);
}

let following = 0;

/**
 * Until every upload has been checked, or something else is asked for.
 * @param {{ name: string, token: string }} who
 * @param {string} [sent] The id of the upload whose answer is awaited.
 */
async function showOwn(who, sent) {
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
      panel.replaceChildren(make("h2", "", `The uploads of ${who.name}`), ...uploads.map(uploadRow));
      if (!uploads.length) panel.append(make("p", "quiet", "There are none in this season."));
      if (own.losses.length) panel.append(make("h3", "", "Its latest losses"), make("ul", "feed", ...own.losses.map((/** @type {Loss} */ loss) => lossRow(who, loss))));
      localise(panel);
      panel.hidden = false;
      if (!sent) panel.scrollIntoView({ block: "nearest" });
    }
    const state = uploads.find(({ id }) => id === sent)?.state;
    if (state === "accepted") say("Accepted. You can close this page.");
    if (state === "rejected") say("Rejected. Its check says why. Any earlier good upload goes on playing.", true);
    if (uploads.every(({ state }) => state !== "waiting")) return;
  }
}

/** @param {string} name */
async function upload(name) {
  const [file] = field("#file").files ?? [];
  const mostMb = Number(find("#entry").dataset.mostMb);
  if (!file) return say("Choose the bot's file first.", true);
  if (file.size > mostMb * 2 ** 20) return say(`It has ${file.size.toLocaleString()} bytes, and an upload may have ${(mostMb * 2 ** 20).toLocaleString()}.`, true);
  const given = field("#token").value.trim();
  const token = given || Array.from(crypto.getRandomValues(new Uint8Array(20)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  following++;
  say("Uploading…");
  const answer = await ask({ name, token }, file);
  // With no answer, the name may have been claimed all the same.
  if (!given && (answer.claimed || answer.lost)) {
    field("#token").value = token;
    setText(find("#new-token code"), token);
    find("#new-token").hidden = false;
  }
  if (answer.error) return say(answer.error, true);
  say("It has arrived, and counts even if you leave. It is being built and checked…");
  showOwn({ name, token }, answer.id);
}

/** @param {SubmitEvent} event */
async function submit(event) {
  event.preventDefault();
  const button = /** @type {HTMLButtonElement} */ (event.submitter);
  const name = field("#name").value.trim();
  if (button.id === "show") {
    say("");
    return showOwn({ name, token: field("#token").value.trim() });
  }
  button.disabled = true;
  await upload(name);
  button.disabled = false;
}

if (document.getElementById("entry")) {
  find("#entry").addEventListener("submit", submit);
  find("#copy").addEventListener("click", () => copy(find("#new-token code").textContent ?? "") && flash(find("#copy"), "Copied"));
}
followResults();
