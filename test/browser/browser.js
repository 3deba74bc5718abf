// One Chromium for all the tests, and what they do with its pages.
import assert from "node:assert/strict";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { PATIENCE_MS, SOURCE, until } from "./machine.js";

const require = createRequire(path.join(SOURCE, "clients/web/page/"));

export const SIZES = {
  desktop: { viewport: { width: 1440, height: 900 } },
  ipad: { viewport: { width: 1180, height: 820 }, hasTouch: true, isMobile: true },
  phone: { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true },
};

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const places = process.env.PATH.split(":").flatMap((folder) => names.map((name) => path.join(folder, name)));
  return process.env.KOLU_CHROMIUM ?? places.find(fs.existsSync) ?? assert.fail("no chromium; set KOLU_CHROMIUM");
}

// With these, each new profile loads two hidden pages for its address bar, which takes a second of processor time.
const COSTLY_FEATURES = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"];
// Chromium reads only the last --disable-features, so Playwright's own list is repeated here.
const PLAYWRIGHT_DISABLES = [
  "AvoidUnnecessaryBeforeUnloadCheckSync", "BoundaryEventDispatchTracksNodeRemoval", "DestroyProfileOnBrowserClose",
  "DialMediaRouteProvider", "GlobalMediaControls", "HttpsUpgrades", "LensOverlay", "MediaRouter", "OptimizationHints",
  "PaintHolding", "RenderDocument", "ThirdPartyStoragePartitioning", "Translate",
];

let launched;

export function browser() {
  launched ??= require("playwright-core").chromium.launch({
    executablePath: findChromium(),
    args: [
      "--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update",
      `--disable-features=${[...PLAYWRIGHT_DISABLES, ...COSTLY_FEATURES]}`,
    ],
  });
  return launched;
}

export async function stopBrowser() {
  await (await launched)?.close();
  launched = undefined;
}

/**
 * A page in a browser profile of its own. `page.faults` gathers exceptions and breaches of the CSP,
 * but for the breaches that contain one of `page.provoked`.
 */
export async function newPage({ size = "desktop", serviceWorkers = "block", ...options } = {}) {
  const settings = { ...SIZES[size], colorScheme: "dark", reducedMotion: "reduce", ...options };
  const context = await (await browser()).newContext(settings);
  context.setDefaultTimeout(PATIENCE_MS);
  // Playwright's own way to block them throws in a sandboxed frame.
  if (serviceWorkers === "block") {
    await context.addInitScript(() => {
      if (globalThis.ServiceWorkerContainer) ServiceWorkerContainer.prototype.register = () => Promise.reject(new Error("blocked"));
    });
  }
  const page = await context.newPage();
  /** One gesture: for each moment, where the fingers are. */
  page.touch = async (moments) => {
    const session = await context.newCDPSession(page);
    for (const [i, touchPoints] of [...moments, []].entries()) {
      await session.send("Input.dispatchTouchEvent", { type: !i ? "touchStart" : touchPoints.length ? "touchMove" : "touchEnd", touchPoints });
    }
  };
  page.faults = [];
  page.provoked = [];
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("console", (message) => {
    const text = message.text();
    if (/Content Security Policy/.test(text) && !page.provoked.some((words) => text.includes(words))) page.faults.push(text);
  });
  return page;
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: typeof name === "string" });
export const isPhone = (page) => page.viewportSize().width < 640;
/** A terminal's row in the dock, or its card. */
export const entryOf = (page, id) => page.locator(`[data-row="${id}"], [data-card="${id}"] .card-open`);
export const tileOf = (page, id) => page.locator(`[data-tile="${id}"]`);

/** Go to a terminal as a person would, and give it the keyboard. */
export async function enter(page, id) {
  if (isPhone(page) && (await page.locator(".phone-bar").count())) await button(page, "Back").click();
  await entryOf(page, id).click();
  await paneOf(page, id).locator(".xterm-screen").click({ position: { x: 2, y: 2 } });
  await paneOf(page, id).locator("textarea:focus").waitFor({ state: "attached" });
  await until(() => screenOf(page, id), "its screen");
}

/** Choose from the menu of the terminal that was entered. */
export async function choose(page, label) {
  await button(page.locator(".title-bar-focused, .phone-bar"), "Terminal menu").click();
  await page.getByRole("menuitem", { name: label, exact: true }).click();
}

export async function fillIn(page, fields, action) {
  const dialog = page.getByRole("dialog");
  for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(label).fill(text);
  await button(dialog, action).click();
}

/** The middle of a text on a terminal's screen. */
export async function placeOf(page, id, text) {
  await seeOnScreen(page, id, text);
  const rows = (await screenOf(page, id)).split("\n");
  const y = rows.findLastIndex((row) => row.includes(text));
  const box = await paneOf(page, id).locator(".xterm-screen").boundingBox();
  const size = await inXterm(page, id, ({ cols, rows }) => ({ cols, rows }));
  const [column, row] = [rows[y].indexOf(text) + Math.floor(text.length / 2), y];
  return { column, row, x: box.x + ((column + 0.5) * box.width) / size.cols, y: box.y + ((row + 0.5) * box.height) / size.rows };
}

/** Click on a link once the pointer has found it. */
export async function followLink(page, id, text) {
  const { x, y } = await placeOf(page, id, text);
  await page.mouse.move(x, y);
  await paneOf(page, id).locator(".xterm-cursor-pointer").waitFor();
  await page.mouse.click(x, y);
}

export async function inXterm(page, id, read) {
  const xterm = await paneOf(page, id).locator(".pane-screen").evaluateHandle((element) => element.xterm);
  return xterm.evaluate(read);
}

/** Wait until the page's history and screen are kaval's, line for line. */
export async function seeExactly(page, kolu, id) {
  const tidy = (lines) => lines.map((line) => line.trimEnd()).join("\n").trimEnd();
  let ours, theirs;
  await until(async () => {
    theirs = tidy((await kolu.run("snapshot", id)).split("\n"));
    ours = tidy(await inXterm(page, id, ({ buffer: { active } }) =>
      Array.from({ length: active.length }, (_, y) => active.getLine(y).translateToString(true))));
    return ours === theirs;
  }, () => assert.equal(ours, theirs));
  return ours;
}

export const paneOf = (page, id) => page.locator(`.pane[data-terminal="${id}"]`);

/** The rows that the page shows of a terminal, without the blank ones at the end. */
export async function screenOf(page, id) {
  const rows = await paneOf(page, id).locator(".xterm-rows > div").allTextContents();
  return rows.map((row) => row.replaceAll("\u00a0", " ").trimEnd()).join("\n").trimEnd();
}

/** Wait until the page shows that text, or a match, in a terminal. */
export function seeOnScreen(page, id, wanted) {
  const isThere = (screen) => (typeof wanted === "string" ? screen.includes(wanted) : wanted.test(screen));
  return until(
    async () => isThere(await screenOf(page, id)),
    async () => `${wanted} in:\n${await screenOf(page, id)}`,
  );
}

/** Fail on any violation that axe calls serious or critical. The colours that programs choose are theirs. */
export async function checkAccessibility(page) {
  if (await page.evaluate(() => !globalThis.axe)) {
    await page.evaluate(fs.readFileSync(require.resolve("axe-core/axe.min.js"), "utf8"));
  }
  const found = await page.evaluate(async () => {
    const options = { resultTypes: ["violations"], iframes: false, preload: false };
    const { violations } = await globalThis.axe.run({ exclude: [".xterm-rows"] }, options);
    return violations
      .filter(({ impact }) => impact === "serious" || impact === "critical")
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
  });
  assert.deepEqual(found, []);
}
