// What a test file imports.
//
//   test("a terminal made by the CLI appears", async (t) => {
//     const { kolu, open } = await startKolu(t);
//     const page = await open({ size: "ipad" });
//     await seeOnScreen(page, await kolu.shell(), PROMPT);
//   });
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { newPage, SIZES } from "./browser.js";
import { BUILD, Machine } from "./machine.js";

export { assert, test };
export * from "./browser.js";
export * from "./machine.js";

async function listHost({ origin, url }, host) {
  const { secret } = await (await fetch(`${origin}/login`, { method: "POST", body: new URL(url).searchParams })).json();
  assert((await fetch(`${origin}/hosts/${host}`, { method: "PUT", headers: { Authorization: `Bearer ${secret}` } })).ok);
}

/**
 * A machine that runs `kolu web`, until the end of the test. Subtests can share it.
 *
 * With `ssh`, a second machine is behind a real sshd as the host "box", and pages open on it.
 * `local` and `remote` are the two; `kolu` is the one that pages show.
 * open(options) gives a page that has logged in. It takes `size`, `preferences` (as in
 * src/state/preferences.ts), `before(page)`, and Playwright's options for a context.
 * The test fails if a page throws. A failure leaves pictures of its pages in build/browser.
 */
export async function startKolu(t, { ssh = false } = {}) {
  const local = await Machine.make();
  const remote = ssh ? await Machine.make() : undefined;
  const pages = [];
  t.after(async () => {
    for (const [index, page] of pages.entries()) {
      if (!t.passed && !page.isClosed()) await shoot(page, `${t.name}-${index}`);
      await page.context().close();
    }
    await local.close();
    await remote?.close();
    assert.deepEqual(pages.flatMap((page) => page.faults), []);
  });
  if (remote) local.env.KOLU_SSH = await remote.serveSsh();
  await local.startWeb();
  if (remote) await listHost(local, "box");

  async function open({ preferences = {}, before, ...options } = {}) {
    const stored = Object.entries({ ...(remote && { host: "box" }), ...preferences });
    const localStorage = stored.map(([name, value]) => ({ name: `kolu.1.${name}`, value: JSON.stringify(value) }));
    const storageState = { cookies: [], origins: stored.length ? [{ origin: local.origin, localStorage }] : [] };
    const page = await newPage({ storageState, ...options });
    pages.push(page);
    await before?.(page);
    await page.goto(local.url);
    return page;
  }
  return { kolu: remote ?? local, local, remote, open };
}

const PLACES = Object.keys(SIZES).flatMap((size) => [false, true].map((ssh) => ({ size, ssh })));

/**
 * A test at each of the sizes, on this machine and on an ssh host. Unless KOLU_EVERYWHERE is set, as by
 * `make test-browser`, the sizes take the two in turns. The body gets startKolu()'s result, `size`, and `t`.
 */
export function everywhere(name, body, sizes = Object.keys(SIZES)) {
  for (const { size, ssh } of PLACES) {
    const isChosen = process.env.KOLU_EVERYWHERE || (sizes.indexOf(size) + name.length) % 2 === Number(ssh);
    if (!sizes.includes(size) || !isChosen) continue;
    test(`${name} (${size}, ${ssh ? "ssh" : "local"})`, async (t) => {
      const made = await startKolu(t, { ssh });
      await body({ ...made, t, size, open: (options) => made.open({ size, ...options }) });
    });
  }
}

export async function shoot(page, name) {
  fs.mkdirSync(path.join(BUILD, "browser"), { recursive: true });
  await page.screenshot({ path: path.join(BUILD, "browser", `${name.replace(/\W+/g, "-")}.png`) });
}
