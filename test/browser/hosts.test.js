import { assert, button, checkAccessibility, startKolu, enter, entryOf, fillIn, SIZES, test, until } from "./harness.js";

for (const size of Object.keys(SIZES)) {
  test(`hosts are added, watched from afar, switched to and removed (${size})`, async (t) => {
    const { local, remote, open } = await startKolu(t, { ssh: true });
    const [near, far] = [await local.shell("--name", "near"), await remote.agent("--name", "far")];
    const page = await open({ size, preferences: { host: "" } });
    const row = page.getByRole("navigation", { name: "Hosts" });
    await entryOf(page, near).waitFor();
    await remote.submit(far, "mock:ask");
    await button(row, /^box \d+ ms 1 for you/).waitFor();
    assert.equal(await entryOf(page, far).count(), 0);

    await page.getByRole("region", { name: "Needs you" }).getByRole("button").click();
    await page.locator(".main-label, .phone-title").getByText("box").waitFor();
    await enter(page, far);
    assert.equal(await entryOf(page, near).count(), 0);
    if (size === "phone") await button(page, "Back").click();
    await button(row, "Remove box").click();
    await fillIn(page, {}, "Remove");
    await entryOf(page, near).waitFor();
    assert.deepEqual([await local.json("host", "ls"), (await remote.record(far)).state], [[], "active"]);

    await button(row, "Add a host").click();
    await fillIn(page, { Host: "-oProxyCommand=x" }, "Add");
    await page.getByRole("alert").getByText("cannot start with a dash").waitFor();
    await fillIn(page, { Host: "nobody-of-that-name@box" }, "Add");
    await page.getByText("nobody-of-that-name@box is out of reach").waitFor();
    await button(row, /nobody-of-that-name@box offline/).waitFor();
    await checkAccessibility(page);
    await button(row, "Add a host").click();
    await fillIn(page, { Host: "box" }, "Add");
    await entryOf(page, far).waitFor();
  });
}

test("a page does not undo `kolu stop`, and offers to start it", async (t) => {
  const { kolu, open } = await startKolu(t);
  const page = await open();
  await page.getByText("No terminals on").waitFor();
  await kolu.run("stop");
  await page.getByText("padi is not running").waitFor();
  assert.equal((await kolu.json("status")).padi, null);
  await button(page, "Start it").click();
  await until(async () => (await kolu.json("status")).padi);
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("an agent that is blocked on another host comes before one that has finished here", async (t) => {
  const { local, remote, open } = await startKolu(t, { ssh: true });
  const watched = await local.shell();
  const page = await open({ preferences: { host: "" } });
  await enter(page, watched);
  const row = page.getByRole("navigation", { name: "Hosts" });
  await local.submit(await local.agent("--name", "done"), "hello");
  await button(row, /1 finished$/).waitFor();
  await remote.submit(await remote.agent("--name", "far"), "mock:ask");
  await button(row, /^box \d+ ms 1 for you$/).waitFor();
  for (const name of ["far", "done"]) {
    await page.keyboard.press("Control+Shift+A");
    await page.locator(`[aria-label="Terminal ${name}"]:focus`).waitFor({ state: "attached" });
  }
});
