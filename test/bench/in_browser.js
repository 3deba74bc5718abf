// Time a page that shows measure_web.py's echoing program in xterm.js, and print {paint, p50, p99} in ms.
// usage: node in_browser.js URL SELECTOR_OF_THE_TERMINAL
import { setTimeout as pause } from "node:timers/promises";
import { newPage, stopBrowser } from "../browser/browser.js";

const [url, selector] = process.argv.slice(2);
const [LOADS, KEYS] = [5, 300];
const quantile = (times, share) => [...times].sort((a, b) => a - b)[Math.floor(times.length * share)];

/** In the page: `drawn` gives the time at which a text is first in the terminal's top row. */
function watch(selector) {
  const drawn = (globalThis.drawn = (text, scope = document) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.querySelector(`${selector} .xterm-rows > div`)?.textContent.includes(text)) return;
      observer.disconnect();
      resolve(performance.now());
    });
    observer.observe(scope, { childList: true, subtree: true });
  }));
  globalThis.painted = drawn("[");
  addEventListener("keydown", ({ key, timeStamp }) => {
    globalThis.echoed = drawn(`[${key}]`, document.querySelector(selector)).then((at) => at - timeStamp);
  }, true);
}

const paints = [];
let page;
for (let i = 0; i < LOADS; i++) {
  await page?.context().close();
  page = await newPage({ viewport: { width: 1920, height: 1080 } });
  await page.addInitScript(watch, selector);
  await page.goto(url, { waitUntil: "commit" });
  paints.push(await page.evaluate(() => globalThis.painted));
}

const echoes = [];
await page.locator(selector).click({ position: { x: 20, y: 20 } });
await pause(2000);
for (let i = 0; i < KEYS; i++) {
  await page.keyboard.press("ab"[i % 2]);
  echoes.push(await page.evaluate(() => globalThis.echoed));
  await pause(30 + (i % 17)); // so that keys fall at every point of a frame
}
await stopBrowser();
console.log(JSON.stringify({ paint: quantile(paints, 0.5), p50: quantile(echoes, 0.5), p99: quantile(echoes, 0.99) }));
