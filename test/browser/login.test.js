import { once } from "node:events";
import http from "node:http";
import { assert, button, checkAccessibility, cockpit, entryOf, eventually, newPage, test } from "./harness.js";

async function stranger(t, options) {
  const page = await newPage(options);
  t.after(() => page.context().close());
  return page;
}

test("the printed address logs in, a stranger is asked for it, and a revoked page is locked at once", async (t) => {
  const { kolu } = await cockpit(t);
  const id = await kolu.shell();
  const page = await stranger(t);
  assert.equal((await page.goto(`${kolu.origin}/?token=0123`)).status(), 401);
  await page.getByText("The token in that address is wrong").waitFor();
  await checkAccessibility(page);
  await page.getByLabel("Address or token").fill(kolu.url);
  await button(page, "Log in").click();
  await entryOf(page, id).waitFor();
  assert.deepEqual([page.url(), await page.evaluate(() => document.cookie)], [`${kolu.origin}/`, ""]);

  await kolu.run("web", "revoke", "--all");
  await page.getByText("Log in to kolu").waitFor();
  assert.equal(await page.locator(".pane").count(), 0);
  await page.goto((await kolu.run("web", "url")).trim());
  await button(page, "Settings").click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await page.getByText("Log in to kolu").waitFor();
  await eventually(() => kolu.json("web", "logins"), []);
});

test("beyond loopback a phone logs in over TLS with a code", async (t) => {
  const { kolu } = await cockpit(t);
  const id = await kolu.shell();
  const code = await kolu.enrol();
  await kolu.stopWeb();
  await kolu.startWeb("--bind", "0.0.0.0", "--tls");
  const page = await stranger(t, { size: "phone", ignoreHTTPSErrors: true });
  await page.goto(kolu.url.replace(/\/\/[^:]*/, "//127.0.0.1"));
  await page.getByLabel("One-time code").fill("12345");
  await button(page, "Log in").click();
  await page.getByRole("alert").getByText("that code is wrong").waitFor();
  await page.getByLabel("One-time code").fill(code);
  await button(page, "Log in").click();
  await entryOf(page, id).waitFor();
});

test("another site on this machine gets the cookie sent, and still no socket, host or frame", async (t) => {
  const { kolu, open } = await cockpit(t);
  const site = http.createServer((_, response) => response.end()).listen(0, "127.0.0.1");
  t.after(() => site.close());
  t.after(() => site.closeAllConnections());
  await once(site, "listening");
  const page = await open();
  await page.getByText("No terminals on").waitFor();
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  page.provoked.push("frame-ancestors");
  const outcomes = await page.evaluate(async (origin) => {
    const socket = new WebSocket(`${origin.replace("http", "ws")}/ws`);
    const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { src: origin }));
    return Promise.all([
      new Promise((resolve) => (socket.onopen = socket.onerror = ({ type }) => resolve(type))),
      fetch(`${origin}/hosts`, { credentials: "include" }).then(() => "read", () => "refused"),
      fetch(`${origin}/logout`, { method: "POST", mode: "no-cors", credentials: "include" }).then(() => "sent", () => "sent"),
      new Promise((resolve) => (frame.onload = () => resolve("loaded"))),
    ]);
  }, kolu.origin);
  assert.deepEqual(outcomes.slice(0, 2), ["error", "refused"]);
  assert.equal((await kolu.json("web", "logins")).length, 1);
  assert.equal(await page.frames()[1].locator("#app").count(), 0);
});
