// Asking how a running match is going.

import { Refused, requestJson, sleep } from "./requests.js";
import { timeOfDay } from "./times.js";

const POLL_MS = 700;
const STALE_MS = 5000;
const GIVEN_UP_MS = 30000;

/**
 * Until the match is stored or lost.
 * @param {string} address Of its page.
 * @param {(story: Story) => void} onStory
 * @param {(trouble: string) => void} onTrouble With nothing, once that is over.
 */
export async function follow(address, onStory, onTrouble) {
  let heardAt = Date.now();
  const watchdog = setInterval(() => {
    const silence = Date.now() - heardAt;
    if (silence > GIVEN_UP_MS) onTrouble(`The server has not answered since ${timeOfDay(heardAt)}. The match may be lost.`);
    else if (silence > STALE_MS) onTrouble("Reconnecting…");
  }, 1000);
  while (true) {
    await sleep(POLL_MS);
    try {
      /** @type {Story} */
      const story = await requestJson(`${address}/story`);
      heardAt = Date.now();
      onTrouble("");
      onStory(story);
      if (story.state === "stored") break;
    } catch (error) {
      if (!(error instanceof Refused && error.status === 404)) continue;
      onTrouble("This match is lost: the server stopped before it was over. It does not count.");
      break;
    }
  }
  clearInterval(watchdog);
}
