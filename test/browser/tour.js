// Pictures of every view with lifelike terminals, in BUILD/browser. `canvas.png` is docs/web.png.
// usage: node test/browser/tour.js
import fs from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { button, choose, startKolu, enter, entryOf, newPage, shoot, SOURCE, stopBrowser, stopMachines, test, until } from "./harness.js";

const [DIM, BOLD, RED, GREEN, BLUE, OFF] = ["2", "1", "31", "32", "34", ""].map((code) => `\x1b[${code}m`);
const step = (title, ...lines) => `${GREEN}●${OFF} ${BOLD}${title}${OFF}\n${lines.map((line) => `  ${DIM}│${OFF} ${line}\n`).join("")}\n`;
const prompt = (text) => `${BLUE}›${OFF} ${text}\n\n`;

const CART = `import { type Item, type Money, add, times } from "./money";

/** What the customer pays for these items. */
export function total(items: Item[], coupon?: Coupon): Money {
  const sum = items.reduce((all, item) => add(all, times(item.price, item.count)), zero);
  if (!coupon) return sum;
  return add(sum, times(sum, -coupon.percent / 100));
}

export function shipping(items: Item[], country: string): Money {
  const grams = items.reduce((all, item) => all + item.grams * item.count, 0);
  return RATES[country].find((rate) => grams <= rate.grams).price;
}
`;

/** A program that reports its state as any may, by OSC 7501. */
async function agent(kolu, flags, state, message, screen) {
  const report = `\x1b]7501;state=${state}:app=agent:msg=${btoa(message)}\x07\x1b]0;${message}\x07`;
  return kolu.create(...flags, "--no-shell", "--", "sh", "-c", 'printf %s "$0"; exec cat', screen + report);
}

async function makeFleet(kolu, remote) {
  const readme = "# Shop\n\nThe storefront and its checkout.\n\n## Running it\n\n```sh\nnpm ci && npm start\n```\n\n| Service | Port |\n|-|-|\n| web | 3000 |\n| payments | 3001 |\n";
  const shop = await kolu.repository("shop", {
    ...{ "README.md": readme, "package.json": "{}\n", "src/cart.ts": CART, "src/money.ts": "export {};\n", "test/cart.test.ts": "" },
    "public/logo.svg": fs.readFileSync(path.join(SOURCE, "clients/web/page/public/icon.svg")),
    "public/logo.png": fs.readFileSync(path.join(SOURCE, "clients/web/page/public/icon-192.png")),
    "public/index.html": '<body style="font: 16px sans-serif; margin: 32px"><img src=logo.svg width=48><h1>Shop</h1><script></script>',
  });
  const api = await kolu.repository("billing-api");
  const fix = await agent(kolu, ["--name", "fix-coupons", "--repo", shop, "--worktree", "fix-coupons"], "blocked", "Run the migration against staging?",
    prompt("Coupons over 100% make the total negative. Fix it.") + step("Read src/cart.ts", "13 lines") +
    step("Edit src/cart.ts:7", `${RED}- return add(sum, times(sum, -coupon.percent / 100));${OFF}`, `${GREEN}+ const share = Math.min(coupon.percent, 100) / 100;${OFF}`) +
    step("npm test", `${GREEN}✓${OFF} 48 passed in 2.1 s`) + `${BOLD}Run the migration against staging?${OFF}\n${BLUE}› 1. Yes${OFF}\n  2. No`);
  const tree = path.join(shop, ".worktrees/fix-coupons");
  fs.writeFileSync(`${tree}/src/cart.ts`, CART.replace("return add(sum, times(sum, -coupon.percent / 100))", "const share = Math.min(coupon.percent, 100) / 100;\n  return add(sum, times(sum, -share))").replace("grams).price", "grams)?.price"));
  fs.writeFileSync(`${tree}/test/coupon.test.ts`, "export {};\n");
  await kolu.pullRequest(tree, { number: 214, title: "Cap coupons", url: "https://example.com/214", checks: "SUCCESS" });
  const search = await agent(kolu, ["--name", "search-index", "--repo", shop, "--worktree", "search-index"], "working", "Indexing the catalogue",
    prompt("Add full-text search over products.") + step("Write src/search/index.ts", "112 lines") + step("npm run reindex", "8,200 of 21,400 products"));
  const retries = await agent(kolu, ["--name", "retry-webhooks", "--repo", api, "--worktree", "retry-webhooks"], "done", "Retries are in place",
    prompt("Retry failed webhooks with back-off.") + step("go test ./...", `${GREEN}ok${OFF}  billing/webhooks  0.41s`) + "Webhooks are now retried five times over an hour.\n");
  const log = await kolu.shell("--name", "tests", "--parent", fix, "--cwd", tree);
  await kolu.type(log, "clear; git status --short");
  await kolu.run("sleep", await kolu.shell("--name", "release-notes", "--cwd", api));
  await kolu.run("pin", await kolu.shell("--name", "scratch"));
  await agent(remote, ["--name", "nightly-build"], "blocked", "Delete 41 GiB of old artifacts?", step("df -h", "97% used") + "Delete 41 GiB of old artifacts? [y/N] ");
  await until(async () => (await kolu.record(fix)).git?.dirty);
  return { fix, search, retries };
}

after(() => Promise.all([stopBrowser(), stopMachines()]));

test("the tour", async (t) => {
  const { local: kolu, remote, open } = await startKolu(t, { ssh: true });
  const picture = (page, name) => pause(900).then(() => shoot(page, name));
  const start = (options) => open({ ...options, preferences: { host: "", panelWidth: 470, ...options?.preferences } });
  const page = await start({ viewport: { width: 1560, height: 900 } });
  await picture(page, "empty");
  const { fix, retries } = await makeFleet(kolu, remote);
  await page.reload();
  await button(page, "Arrange by repository").click();
  await picture(page, "far");
  await enter(page, retries);
  await picture(page, "tiles");
  await enter(page, fix);
  await choose(page, "Show its code");
  await button(page, "Changes").click();
  await page.locator(".canvas").press("ArrowDown");
  await entryOf(page, fix).click();
  await page.locator(".canvas").press("ArrowDown");
  await entryOf(page, fix).click();
  await picture(page, "canvas");
  await kolu.advise({ skeptic: JSON.stringify({ action: "wait", keys: null, risk: "medium", why: "Nothing shows which database is staging." }) });
  await kolu.run("brain", "watch", fix, "--goal", "Ship the coupon fix");
  await button(page, "Brain").click();
  await picture(page, "brain");
  await kolu.run("brain", "off", fix);
  await button(page, "Code").click();
  await button(page, "Files").click();
  for (const name of ["README.md", "public", "index.html", "logo.svg", "logo.png"]) {
    await page.getByRole("treeitem", { name }).click();
    if (name.includes(".")) await picture(page, name);
  }
  await page.keyboard.press("Control+Shift+K");
  await picture(page, "palette");
  await page.keyboard.type("new work\n");
  await picture(page, "dialog");
  await page.keyboard.press("Escape");
  await button(page, /^box/).click();
  await picture(page, "remote");
  await page.close();

  const tablet = await start({ size: "ipad", colorScheme: "light" });
  await enter(tablet, fix);
  await button(tablet.locator(".title-bar-focused"), "Terminal menu").click();
  await picture(tablet, "ipad");
  const phone = await start({ size: "phone" });
  await picture(phone, "phone-cards");
  await enter(phone, fix);
  await picture(phone, "phone-terminal");
  await choose(phone, "Show its code");
  await button(phone, "Changes").click();
  await picture(phone, "phone-code");
  await phone.close();
  await kolu.crash("all");
  await tablet.reload();
  await entryOf(tablet, fix).waitFor();
  await kolu.stopWeb();
  await picture(tablet, "parked-and-offline");
  await kolu.startWeb();
  const stranger = await newPage({ size: "phone" });
  await stranger.goto(kolu.origin);
  await picture(stranger, "login");
});
