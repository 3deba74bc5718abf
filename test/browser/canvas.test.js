import {
  assert, button, checkAccessibility, choose, enter, entryOf, eventually, everywhere, paneOf, placeOf, PROMPT, seeOnScreen, tileOf, until,
} from "./harness.js";

const WITH_CANVAS = ["desktop", "ipad"];

/** Uses touch events where there is a touch screen, and otherwise the mouse. */
async function dragBy(page, from, dx, dy) {
  const points = [0, 0.5, 1].map((share) => ({ x: from.x + dx * share, y: from.y + dy * share }));
  if (await page.evaluate(() => navigator.maxTouchPoints)) return page.touch(points.map((point) => [point]));
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  for (const { x, y } of points) await page.mouse.move(x, y);
  await page.mouse.up();
}

const layoutOf = async (kolu, id) => (await kolu.record(id)).canvasLayout;

everywhere("a tile is dragged, resized and maximised, and another device follows", async ({ kolu, open }) => {
  const [page, other] = [await open(), await open({ size: "desktop" })];
  await page.getByText("No terminals on").waitFor();
  const id = await kolu.shell();
  await seeOnScreen(page, id, PROMPT);
  const start = await until(() => layoutOf(kolu, id));

  const box = await tileOf(page, id).boundingBox();
  await dragBy(page, { x: box.x + 400, y: box.y + 16 }, 80, 48);
  await until(async () => (await layoutOf(kolu, id)).x === start.x + 80);
  await enter(page, id);
  const { cols } = await kolu.record(id);
  await dragBy(page, { x: box.x + 80 + box.width + 2, y: box.y + 48 + box.height + 2 }, -160, -80);
  await until(async () => (await kolu.record(id)).cols < cols);
  await eventually(() => layoutOf(kolu, id), { x: start.x + 80, y: start.y + 48, w: start.w - 160, h: start.h - 80 });
  await until(async () => (await tileOf(other, id).boundingBox()).width === start.w - 160);

  await button(tileOf(page, id), /^home/).focus();
  await page.keyboard.press("ArrowDown");
  await until(async () => (await layoutOf(kolu, id)).y === start.y + 72);
  await button(page, "Maximise").click();
  await until(async () => (await kolu.record(id)).cols > cols);
  await button(page, "Back to the canvas").click();
  await until(async () => (await kolu.record(id)).cols < cols);
}, WITH_CANVAS);

everywhere("only tiles in view are attached, as the canvas is panned, zoomed and arranged", async ({ kolu, open }) => {
  const repositories = [await kolu.repository("beta"), await kolu.repository("alpha")];
  const ids = [];
  for (let i = 0; i < 9; i++) ids.push(await kolu.create("--cwd", repositories[i % 2], "--no-shell", "--", "cat"));
  const page = await open();
  const attached = async () => (await kolu.json("ls")).filter(({ viewers }) => viewers).map(({ id }) => id).sort();
  const mounted = () => page.locator(".pane").evaluateAll((panes) => panes.map((pane) => pane.dataset.terminal).sort());
  const agree = () => until(async () => String(await attached()) === String(await mounted()));
  await paneOf(page, ids[0]).waitFor();
  await agree();
  assert((await mounted()).length <= 4);

  const canvas = await page.locator(".canvas").boundingBox();
  await dragBy(page, { x: canvas.x + 8, y: canvas.y + 600 }, 0, -520);
  await paneOf(page, ids[0]).waitFor({ state: "detached" });
  await agree();

  await eventually(() => page.getByRole("group", { name: /^(alpha|beta)$/ }).locator("[data-row]").count(), 9);
  await button(page, "Arrange by repository").click();
  await button(page, "Zoom out").click();
  await until(async () => (await page.locator(".tile").count()) === 9 && !(await attached()).length);
  await until(async () => {
    const records = await kolu.json("ls");
    const of = (name) => records.filter(({ git }) => git.repoName === name).map(({ canvasLayout }) => canvasLayout.y);
    return records.every(({ canvasLayout }) => canvasLayout) && Math.max(...of("alpha")) < Math.min(...of("beta"));
  });
  await eventually(async () => new Set((await kolu.json("ls")).map(({ canvasLayout: { x, y } }) => `${x} ${y}`)).size, 9);
  await checkAccessibility(page);

  await tileOf(page, ids[8]).locator(".tile-summary").click();
  await paneOf(page, ids[8]).waitFor();
  const first = await page.locator(".minimap-tile").nth(1).boundingBox();
  await page.mouse.click(first.x + first.width / 2, first.y + first.height / 2);
  await paneOf(page, ids[1]).waitFor();
  await paneOf(page, ids[8]).waitFor({ state: "detached" });
}, WITH_CANVAS);

everywhere("a click finds its cell on a zoomed canvas", async ({ kolu, open, size }) => {
  const { id, expect } = await kolu.recorder("\\033[?1000h\\033[?1006h\\033[12;40H");
  const page = await open();
  await seeOnScreen(page, id, "listening");
  const { x, y } = await page.locator(".canvas").boundingBox();
  if (size === "ipad") {
    await page.touch([200, 150, 120].map((apart) => [{ x: x + 100, y: y + 640 }, { x: x + 100 + apart, y: y + 640 }]));
  } else {
    await page.mouse.move(x + 100, y + 640);
    await page.keyboard.down("Control");
    for (let i = 0; i < 2; i++) await page.mouse.wheel(0, 100);
    await page.keyboard.up("Control");
  }
  await button(page, /^6\d%/).waitFor();
  const place = await placeOf(page, id, "listening");
  await page.mouse.click(place.x, place.y);
  await expect(`\x1b[<0;${place.column + 1};${place.row + 1}M\x1b[<0;${place.column + 1};${place.row + 1}m`);
}, WITH_CANVAS);

everywhere("children are splits in their parent's tile, and a detached tile runs on", async ({ kolu, open }) => {
  const parent = await kolu.shell("--name", "lead");
  const children = [];
  for (const name of ["one", "two", "three"]) children.push(await kolu.shell("--parent", children[0] ?? parent, "--name", name));
  const page = await open();
  const tile = tileOf(page, parent);
  await seeOnScreen(page, children[1], PROMPT);
  await eventually(async () => [await page.locator(".tile").count(), await tile.locator(".pane").count()], [1, 3]);
  await button(tile, "+1").click();
  await page.getByRole("menuitem", { name: "three" }).click();
  await seeOnScreen(page, children[2], PROMPT);
  await tile.getByRole("separator").focus();
  await page.keyboard.press("ArrowUp");
  await until(async () => (await kolu.record(parent)).subPanel?.share === 0.5);
  await checkAccessibility(page);

  await enter(page, parent);
  await choose(page, "Split");
  await until(async () => (await kolu.json("ls")).filter(({ parentId }) => parentId === parent).length === 2);
  await button(tile, /^Detach/).click();
  await page.getByText("Every terminal is detached").waitFor();
  await until(async () => (await kolu.json("ls")).every(({ viewers, state }) => !viewers && state === "active"));
  await entryOf(page, children[0]).click();
  await seeOnScreen(page, parent, PROMPT);
}, WITH_CANVAS);
