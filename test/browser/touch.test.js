import {
  assert, button, checkAccessibility, startKolu, enter, eventually, everywhere, fillIn, inXterm, paneOf, PROMPT, screenOf, seeOnScreen, test,
  until,
} from "./harness.js";

const TOUCH = ["ipad", "phone"];

everywhere("the key bar sends each key, Ctrl sticks for one, and composed text goes once", async ({ kolu, open }) => {
  const { id, expect } = await kolu.recorder("\\033[?1h");
  const page = await open();
  await enter(page, id);
  const bar = page.getByRole("toolbar", { name: "Keys" });
  const keys = {
    ...{ Esc: "\x1b", "Ctrl+C": "\x03", "Ctrl+D": "\x04", Tab: "\t", Backtick: "`", Pipe: "|", Tilde: "~", "Shift+Tab": "\x1b[Z" },
    ...{ Up: "\x1bOA", Down: "\x1bOB", Right: "\x1bOC", Left: "\x1bOD", Enter: "\r" },
  };
  for (const name of [...Object.keys(keys), "Ctrl"]) await button(bar, name).tap();
  await checkAccessibility(page);
  await page.keyboard.type("rr");
  const session = await page.context().newCDPSession(page);
  for (const text of ["n", "に", "にほ"]) await session.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
  await session.send("Input.insertText", { text: "日本" });
  await page.keyboard.type(".");
  await expect(`${Object.values(keys).join("")}\x12r日本.`);
}, TOUCH);

everywhere("a finger scrolls the history, and a soft keyboard hides no input and resizes at most once", async ({ kolu, open, size }) => {
  const id = await kolu.shell();
  const page = await open();
  await enter(page, id);
  await page.keyboard.type("trap 'n=$((n + 1))' WINCH; seq 500\n");
  await seeOnScreen(page, id, `500\n${PROMPT}`);
  const { x, y } = await paneOf(page, id).boundingBox();
  await page.touch([60, 120, 240].map((down) => [{ x: x + 100, y: y + down }]));
  await until(async () => !(await screenOf(page, id)).includes("500"));
  await page.keyboard.type("\n");

  // No browser without a screen has a soft keyboard, so its viewport slides as Safari's does.
  const left = 430;
  await page.evaluate((end) => {
    for (let height = innerHeight; height > end; ) {
      Object.defineProperty(visualViewport, "height", { value: (height = Math.max(end, height - 40)), configurable: true });
      visualViewport.dispatchEvent(new Event("resize"));
    }
  }, left);
  const bar = await page.getByRole("toolbar").boundingBox();
  assert.equal(Math.round(bar.y + bar.height), left);
  await until(async () => {
    const screen = await paneOf(page, id).locator(".xterm-screen").boundingBox();
    return screen.y + screen.height <= bar.y && (await kolu.record(id)).rows === (await inXterm(page, id, ({ rows }) => rows));
  }, "the last row to be above the keys");
  await page.keyboard.type("echo resized=$n\n");
  await seeOnScreen(page, id, size === "phone" ? /^resized=1$/m : /^resized=$/m);
}, TOUCH);

everywhere("a phone's cards are made, opened full-screen, left by Back, and deleted after a yes", async ({ kolu, open }) => {
  const page = await open();
  await button(page, "New").tap();
  await page.getByRole("menuitem", { name: "New terminal with…" }).tap();
  await fillIn(page, { Name: "errand", Directory: "/usr/share" }, "Create");
  const { id } = await until(() => kolu.record("errand"));
  await seeOnScreen(page, id, PROMPT);
  assert.equal((await paneOf(page, id).boundingBox()).width, page.viewportSize().width);
  await page.goBack();
  await eventually(() => page.locator(".card").innerText(), /errand\s+\d+[sm]\s+\/usr\/share\s+bash/);
  await checkAccessibility(page);
  await button(page, "Kill and delete errand").tap();
  assert(await kolu.record(id));
  await fillIn(page, {}, "Kill");
  await until(async () => !(await kolu.record(id)));
}, ["phone"]);

test("the page can be installed, and opens while the server is away", async (t) => {
  const { kolu, open } = await startKolu(t);
  const page = await open({ size: "phone", serviceWorkers: "allow" });
  await page.getByText("No terminals on").waitFor(); // so it has logged in
  await page.evaluate(() => navigator.serviceWorker.ready);
  const { installabilityErrors } = await (await page.context().newCDPSession(page)).send("Page.getInstallabilityErrors");
  assert.deepEqual(installabilityErrors.map(({ errorId }) => errorId).filter((id) => id !== "in-incognito"), []);
  await kolu.stopWeb();
  await page.reload();
  await page.getByText("is out of reach").waitFor();
  await kolu.startWeb();
  await page.getByText("No terminals on").waitFor();
});
