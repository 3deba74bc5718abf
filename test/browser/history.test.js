import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import {
  assert, button, checkAccessibility, choose, enter, entryOf, eventually, inXterm, paneOf, PROMPT, shoot, startKolu, test, until,
} from "./harness.js";

const COUNT = 200_000;
/** Every tenth line is red, and every twenty-fifth is long enough to wrap. */
const lineOf = (n) => `${n % 10 ? `line ${n}.` : `\x1b[31mline ${n}.\x1b[0m`}${n % 25 ? "" : ` <b>${"wrapped-".repeat(30)}`}`;

/** A shell that has printed these lines. */
async function printed(kolu, lines) {
  fs.writeFileSync(path.join(kolu.home, "lines"), `${lines.join("\n")}\n`);
  const id = await kolu.shell();
  await kolu.type(id, "cat lines");
  await until(async () => (await kolu.run("snapshot", id, "--tail", 2)).trimEnd().endsWith(`${lines.at(-1).slice(-8)}\n${PROMPT}`));
  return id;
}

const numbered = (kolu) => printed(kolu, Array.from({ length: COUNT }, (_, i) => lineOf(i + 1)));

/** The history that covers a live terminal, or else the terminal's own xterm.js. */
const shownOf = (page, id) => paneOf(page, id).locator(".pane-screen, .pane-history").filter({ visible: true }).last();
const coverOf = (page, id) => paneOf(page, id).locator(".pane-history").filter({ visible: true });

/** Read in one step, as the cover may come or go at any time. */
function viewOf(page, id) {
  return paneOf(page, id).evaluate((pane) => {
    const rows = [...pane.querySelectorAll(".xterm-rows")].findLast((each) => getComputedStyle(each).visibility === "visible");
    return [...(rows?.children ?? [])].map((row) => row.textContent.replaceAll("\u00a0", " ").trimEnd()).join("\n");
  });
}

const see = (page, id, pattern) => eventually(() => viewOf(page, id), pattern);

/** The numbers of the lines in view, which must follow one another. */
async function numbersOf(page, id) {
  const read = async () => [...(await viewOf(page, id)).matchAll(/^line (\d+)\./gm)].map((match) => Number(match[1]));
  const numbers = await until(async () => ((found) => found.length && found)(await read()), "numbered lines");
  assert.deepEqual(numbers, numbers.map((_, i) => numbers[0] + i));
  return numbers;
}

const topOf = async (page, id) => (await numbersOf(page, id))[0];

/** Page with the keyboard until the top line passes a number. No line may be skipped on the way. */
async function pageTo(page, id, goal) {
  let top = await topOf(page, id);
  const rows = await inXterm(page, id, ({ rows }) => rows);
  const sign = Math.sign(goal - top);
  while (Math.sign(goal - top) === sign) {
    await page.keyboard.press(sign < 0 ? "Shift+PageUp" : "Shift+PageDown");
    const next = await until(async () => ((now) => now !== top && now)(await topOf(page, id)), `a move from line ${top}`);
    assert(Math.sign(next - top) === sign && Math.abs(next - top) <= rows, `from line ${top} to ${next}`);
    top = next;
  }
}

/** The row above the live terminal's prompt, whether or not it is covered. */
const lastOutputOf = (page, id) =>
  inXterm(page, id, ({ buffer: { active } }) => active.getLine(active.baseY + active.cursorY - 1)?.translateToString(true));

async function scrollMirrorTo(page, id, number) {
  await paneOf(page, id).locator(".pane-screen").evaluate(({ xterm }, text) => {
    const { active } = xterm.buffer;
    xterm.scrollToLine(Array.from({ length: active.length }, (_, y) => active.getLine(y).translateToString(true)).indexOf(text));
  }, `line ${number}.`);
  await eventually(() => topOf(page, id), number);
}

/** As a drag of the scroll bar does. */
const dragTo = (page, id, end) => shownOf(page, id).evaluate(({ xterm }, end) => xterm[`scrollTo${end}`](), end);

async function find(page, text, status) {
  await page.getByLabel("Find in terminal").fill(text);
  await page.getByRole("search").getByText(status, { exact: true }).waitFor();
}

/** The text that has the colour of the current match. */
const seeMatch = (page, id, text) => eventually(() => shownOf(page, id).evaluate((element) =>
  [...element.querySelectorAll(".xterm-rows span")]
    .filter((span) => span.style.backgroundColor === "rgb(138, 95, 20)")
    .map((span) => span.textContent.replaceAll("\u00a0", " ")).join("")), text);

test("a terminal of 200,000 lines", async (t) => {
  const { kolu, open } = await startKolu(t);
  const id = await numbered(kolu);
  const page = await open({ permissions: ["clipboard-read", "clipboard-write"] });
  const goLive = async () => {
    await page.keyboard.press("Control+u");
    await see(page, id, /line 200000\./);
  };
  await enter(page, id);

  await t.test("scrolls past the mirror's top and back without skipping a line", async () => {
    await see(page, id, /line 200000\./);
    await inXterm(page, id, (xterm) => xterm.scrollToLine(260));
    const top = await until(async () => ((now) => now < 191_000 && now)(await topOf(page, id)));
    await pageTo(page, id, top - 1200);
    await coverOf(page, id).waitFor();
    await pageTo(page, id, top + 300);
    await coverOf(page, id).waitFor({ state: "detached" });
    await goLive();
  });

  await t.test("holds only a few pages however far it is scrolled", async () => {
    for (const [end, isFar] of [["Top", (top) => top < 178_000], ["Bottom", (top) => top > 186_000]]) {
      await until(async () => (await dragTo(page, id, end), isFar(await topOf(page, id))));
      assert(await coverOf(page, id).evaluate(({ xterm }) => xterm.buffer.active.length < 6000));
    }
    await goLive();
  });

  await t.test("shows its start, with colours and wraps, as text that can be copied", async () => {
    await choose(page, "Go to the start of history");
    await see(page, id, /^ready\$ cat lines\nline 1\.\n/);
    await shownOf(page, id).hover();
    await until(async () => (await page.mouse.wheel(0, 120), (await topOf(page, id)) > 9));
    await button(page, "Start of history").click();
    await see(page, id, /^ready/);
    assert.equal(await coverOf(page, id).locator(".xterm-fg-1").first().textContent(), "line 10.");
    await checkAccessibility(page);

    await coverOf(page, id).locator(".xterm-screen").click({ position: { x: 20, y: 4 }, clickCount: 3 });
    await page.keyboard.press("Control+Shift+C");
    await eventually(() => page.evaluate(() => navigator.clipboard.readText()), "ready$ cat lines");
    await page.keyboard.press("Shift+PageDown");
    await see(page, id, /^(wrapped-|[a-z-]+-wrapped)/m);
    await page.keyboard.type("typed");
    await see(page, id, /ready\$ typed/);
    await goLive();
  });

  await t.test("keeps the reader's place through output, a repaint and a resize", async () => {
    const resize = async (name) => {
      const { cols } = await kolu.record(id);
      await page.keyboard.press("Control+Shift+M");
      await until(async () => (await kolu.record(id)).cols !== cols, name);
    };
    const top = 197_010;
    await scrollMirrorTo(page, id, top);
    await kolu.crash("kaval");
    await coverOf(page, id).waitFor();
    await eventually(() => topOf(page, id), top);
    await kolu.type(id, "echo $((6 * 7))");
    await eventually(() => lastOutputOf(page, id), "42");
    await resize("the larger size");
    await eventually(() => topOf(page, id), top);

    await goLive();
    await until(() => inXterm(page, id, ({ buffer }) => buffer.active.baseY > 10_000));
    const near = 199_510;
    await scrollMirrorTo(page, id, near);
    await resize("the smaller size");
    await coverOf(page, id).waitFor();
    await eventually(() => topOf(page, id), near);
    await page.keyboard.press("Shift+End");
    await see(page, id, /^42$/m);
  });

  await t.test("is searched from end to end", async () => {
    await choose(page, "Find…");
    await find(page, "line 7.", "1 of 1");
    await seeMatch(page, id, "line 7.");
    await shoot(page, "history-find");
    await find(page, "99999.", "1 of 2");
    await see(page, id, /line 199999\./);
    await page.keyboard.press("Enter");
    await see(page, id, /line 99999\./);
    await seeMatch(page, id, "99999.");
    await page.getByText("2 of 2").waitFor();
    await page.keyboard.press("Shift+Enter");
    await see(page, id, /line 199999\./);
    await find(page, "LINE 7.", "No match");
    await find(page, "<b>", "1 of 1000+");
    await page.keyboard.press("Shift+Enter");
    await see(page, id, /line 25\. <b>/);
    await page.keyboard.press("Escape");
  });

  await t.test("is read on a phone, also while another window has its size", async () => {
    const phone = await open({ size: "phone" });
    const swipeUntil = async (isFar) => {
      const { x, y } = await paneOf(phone, id).boundingBox();
      await until(async () => (await phone.touch([60, 200, 500].map((down) => [{ x: x + 100, y: y + down }])), isFar(await topOf(phone, id))));
    };
    await enter(phone, id);
    await until(() => inXterm(phone, id, ({ buffer }) => buffer.active.baseY > 10_000));
    await inXterm(phone, id, (xterm) => xterm.scrollToLine(220));
    await swipeUntil((top) => top < 189_900);
    await shoot(phone, "history-phone");
    await button(phone, "Latest output").click(); // Chromium takes a tap during a fling only as the end of that fling.
    await see(phone, id, /^42$/m);

    await button(page, "Fit here").click();
    await button(phone, "Fit here").waitFor();
    await swipeUntil((top) => top < 199_900);
    await phone.close();
  });

  await t.test("keeps the place when it is put to sleep, and is read and searched asleep and awake", async () => {
    await choose(page, "Go to the start of history");
    await see(page, id, /^line 1\./m);
    await kolu.run("sleep", id);
    await button(paneOf(page, id), "Wake").waitFor();
    await see(page, id, /^line 1\./m);
    await button(page, "Latest output").click();
    await see(page, id, /^42$/m);
    await choose(page, "Find…");
    await find(page, "line 123456.", "1 of 1");
    await seeMatch(page, id, "line 123456.");
    await page.keyboard.press("Escape");
    await pageTo(page, id, 123_300);

    await button(paneOf(page, id), "Wake").click();
    await see(page, id, /^42$[^]*ready\$[^]*ready\$/m);
    await enter(page, id);
    await inXterm(page, id, (xterm) => xterm.scrollToLine(230));
    const top = await until(async () => ((now) => now < 199_900 && now)(await topOf(page, id)));
    await pageTo(page, id, top - 300);
  });

  await t.test("keeps the reader's place through a flood", async () => {
    await goLive();
    await scrollMirrorTo(page, id, 199_510);
    await kolu.type(id, "seq 500000; echo $((7 * 8)) at last");
    await kolu.see(id, "56 at last");
    await eventually(() => lastOutputOf(page, id), "56 at last");
    await eventually(() => topOf(page, id), 199_510);
  });
});

test("Find steps through each match of a line, in any script, and behind a full-screen program", async (t) => {
  const { kolu, open } = await startKolu(t);
  const id = await printed(kolu, ["日本 É(1) and é(1)", `é(1)${"x".repeat(400_000)}é(1) ends it`, ...Array(30).fill("a short line")]);
  const page = await open();
  await enter(page, id);
  await kolu.type(id, "printf '\\033[?1049h\\033[Hfull-%s' screen; read");
  await see(page, id, /^full-screen/);
  await page.keyboard.press("Shift+PageUp");
  await see(page, id, /xxxx/);
  await page.keyboard.press("Shift+PageDown");
  await coverOf(page, id).waitFor({ state: "detached" });

  await choose(page, "Find…");
  await find(page, "é(1)", "1 of 2");
  await see(page, id, /ends it/);
  await page.keyboard.press("Enter");
  await see(page, id, /^é\(1\)x/m);
  await page.keyboard.press("Enter");
  await page.getByText("2 of 2").waitFor();
  await page.keyboard.press("Enter");
  await seeMatch(page, id, "É(1)");
  await find(page, "full-screen", "1 of 1");
  await seeMatch(page, id, "full-screen");
});

test("a terminal that a reboot has parked is read from its start", async (t) => {
  const { kolu, open } = await startKolu(t);
  const id = await printed(kolu, Array.from({ length: 15_000 }, (_, i) => lineOf(i + 1)));
  await kolu.run("sleep", id); // so that all of it is on disk
  await kolu.run("wake", id);
  await kolu.crash("all");
  await eventually(async () => (await kolu.record(id)).state, "parked");
  const page = await open();
  await entryOf(page, id).click();
  await see(page, id, /line 15000\./);
  await paneOf(page, id).locator("textarea:focus").waitFor({ state: "attached" });
  await page.keyboard.press("Shift+Home");
  await see(page, id, /^line 1\./m);
});

test("the page says that the oldest history is gone, in an exited terminal too", async (t) => {
  const { kolu, open } = await startKolu(t);
  fs.mkdirSync(path.join(kolu.home, ".config/kolu"), { recursive: true });
  fs.writeFileSync(path.join(kolu.home, ".config/kolu/config.ini"), "[history]\nmax_per_terminal = 1M\n");
  const lines = Array.from({ length: 80_000 }, (_, i) => `line ${i + 1}. ${randomBytes(45).toString("base64")}\n`);
  fs.writeFileSync(path.join(kolu.home, "lines"), lines.join(""));
  const id = await kolu.create("--no-shell", "--", "sh", "-c", "cat ~/lines; exit 3");
  await until(async () => (await kolu.record(id)).state === "exited");
  await until(() => kolu.run("grep", "^line 7\\.", id).then(() => false, ({ code }) => code === 1), "line 7 to be dropped");

  const page = await open();
  await entryOf(page, id).click();
  await see(page, id, /line 80000\./);
  await choose(page, "Go to the start of history");
  await see(page, id, /^ Older history is no longer kept\nline \d+\./);
  await choose(page, "Find…");
  await find(page, "line 7.", "No match");
  await page.getByText("Some history is gone, and was not searched.").waitFor();
  await shoot(page, "history-lost");
});

test("scrolling crosses a gap in the history both ways, and the page marks it", async (t) => {
  const { kolu, open } = await startKolu(t);
  const id = await numbered(kolu);
  await kolu.run("sleep", id);
  await kolu.crash("all");
  // As a power cut does, take the end off the log of lines. The saved screen still has the latest.
  const files = (await kolu.exec("find", [kolu.folder, "-path", `*/log/${id}/lines-*`])).trim().split("\n").sort();
  fs.truncateSync(files.at(-1), Math.floor(fs.statSync(files.at(-1)).size / 2));
  const kept = [...(await kolu.run("grep", "--max", 100_000, "^line \\d*[02468]\\.", id)).matchAll(/line (\d+)/g)].map((match) => Number(match[1]));
  const gap = kept.findIndex((number, i) => kept[i + 1] > number + 2);
  assert(gap > 0);

  const page = await open();
  await entryOf(page, id).click();
  await choose(page, "Find…");
  for (const number of [kept[gap], kept[gap + 1]]) {
    await find(page, `line ${number}.`, "1 of 1");
    await see(page, id, /^line \d+\.[^]*^ Lines missing here: [\d,]+\nline \d+\./m);
    await page.getByText("Some history is gone, and was not searched.").waitFor();
    await find(page, "line 7.", "1 of 1");
  }
});
