import { assert, button, checkAccessibility, startKolu, enter, entryOf, eventually, Machine, newPage, test, until } from "./harness.js";
import { replay, startRecorder } from "./recorder.js";

async function stranger(t, options) {
  const page = await newPage(options);
  t.after(() => page.context().close());
  return page;
}

test("the printed address logs in, a stranger is asked for it, and a revoked page is locked at once", async (t) => {
  const { kolu } = await startKolu(t);
  const id = await kolu.shell();
  const page = await stranger(t);
  assert.equal((await page.goto(`${kolu.origin}/?token=0123`)).status(), 401);
  await page.getByText("That token is wrong").waitFor();
  await checkAccessibility(page);
  await page.getByLabel("Address or token").fill(kolu.url);
  await button(page, "Log in").click();
  await entryOf(page, id).waitFor();
  assert.deepEqual([page.url(), await page.context().cookies()], [`${kolu.origin}/`, []]);

  const tab = await page.context().newPage();
  for (const address of [kolu.origin, kolu.url, `${kolu.origin}/?token=0123`]) {
    await tab.goto(address);
    await entryOf(tab, id).waitFor();
    assert.equal(tab.url(), `${kolu.origin}/`);
  }
  assert.equal((await kolu.json("web", "logins")).length, 1);

  await kolu.run("web", "revoke", "--all");
  for (const each of [page, tab]) await each.getByText("Log in to kolu").waitFor();
  assert.equal(await page.locator(".pane").count(), 0);
  await page.goto((await kolu.run("web", "url")).trim());
  await entryOf(tab, id).waitFor();
  await button(page, "Settings").click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  for (const each of [page, tab]) await each.getByText("Log in to kolu").waitFor();
  await eventually(() => kolu.json("web", "logins"), []);

  // A browser that has no IndexedDB.
  await tab.addInitScript(() => Object.defineProperty(globalThis, "indexedDB", { value: undefined }));
  await tab.reload();
  await tab.getByLabel("Address or token").fill(await kolu.run("web", "url"));
  await button(tab, "Log in").click();
  await entryOf(tab, id).waitFor();
});

test("beyond loopback a phone logs in over TLS with a code", async (t) => {
  const { kolu } = await startKolu(t);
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

test("another port is sent nothing that logs in, and its page gets no socket, host or frame", async (t) => {
  const { kolu, open } = await startKolu(t);
  const site = await startRecorder(t);
  const page = await open();
  await page.getByText("No terminals on").waitFor();
  await page.evaluate((address) => location.assign(address), site.origin);
  await page.waitForURL(site.origin);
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
  assert.equal(site.requests[0].headers.referer, `${kolu.origin}/`);
  assert.deepEqual(await replay(site.requests, kolu.origin), []);

  // As many cookies as a browser keeps for a host.
  await page.evaluate(() => {
    for (let i = 0; i < 180; i++) document.cookie = `c${i}=${"x".repeat(4000)}`;
  });
  await page.goto(kolu.origin);
  await page.getByText("No terminals on").waitFor();
});

test("two servers on one host keep their logins apart, and a lost login is asked for again", async (t) => {
  const { kolu, open } = await startKolu(t);
  const other = await Machine.make();
  t.after(() => other.close());
  await other.startWeb();
  const page = await open();
  await page.getByText("No terminals on").waitFor();
  await page.goto(other.origin);
  await page.getByText("Log in to kolu").waitFor();
  await page.goto(other.url);
  await button(page, "Settings").click();
  await page.getByRole("menuitem", { name: "Log out" }).click();
  await page.getByText("Log in to kolu").waitFor();
  await page.goto(kolu.origin);
  await page.getByText("No terminals on").waitFor();

  // The site's data is cleared while the page is connected.
  await page.evaluate(() => void (indexedDB.deleteDatabase("kolu").onsuccess = () => dispatchEvent(new Event("focus"))));
  await page.getByLabel("Address or token").fill(kolu.url);
  await button(page, "Log in").click();
  await page.getByText("No terminals on").waitFor();
});

test("a program that takes the port gets no login, token or keys from an open page, which outlasts it", async (t) => {
  const { kolu, open } = await startKolu(t);
  const { id, expect } = await kolu.recorder();
  const page = await open({ serviceWorkers: "allow" });
  await enter(page, id);
  await page.evaluate(() => navigator.serviceWorker.ready);
  const { origin } = kolu;
  await kolu.stopWeb();
  await kolu.startWeb("--port", "0");
  const moved = kolu.origin;

  // The impostor makes up a proof.
  let answer = (_, response) => response.end('{"challenge": "1-2", "proof": "3"}');
  const taker = await startRecorder(t, { port: kolu.port, answer: (...args) => answer(...args) });
  await page.keyboard.type("password");
  await page.getByText("another program is answering at kolu's address").waitFor();

  // The impostor asks for a login, and a person pastes the token. It gets a proof from the real kolu's new port.
  answer = async (_, response, body) => {
    if (body.includes("login=")) response.writeHead(401, { "WWW-Authenticate": 'Kolu needs="token"' }).end();
    else response.end(await (await fetch(`${moved}/challenge`, { method: "POST", body })).text());
  };
  await page.getByLabel("Address or token").fill(kolu.url);
  await button(page, "Log in").click();
  await page.getByText("That token is wrong").waitFor();
  assert.deepEqual([...new Set(taker.requests.map(({ url }) => url))].filter((url) => !url.endsWith(".svg")), ["/challenge"]);

  // The impostor's page is loaded at kolu's origin, and sends the impostor all that it can read there.
  answer = (_, response) => response.end();
  const tab = await page.context().newPage();
  await tab.goto(origin);
  const exported = await tab.evaluate(async () => {
    const settled = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const [login] = await settled((await settled(indexedDB.open("kolu"))).transaction("login").objectStore("login").getAll());
    await fetch("/loot", { method: "POST", body: JSON.stringify([login, localStorage, sessionStorage, document.cookie]) });
    return crypto.subtle.exportKey("raw", login.key).then(() => true, () => false);
  });
  assert.equal(exported, false);
  await tab.close();

  await taker.stop();
  await kolu.stopWeb();
  await kolu.startWeb();
  assert.deepEqual(await replay(taker.requests, origin), []);
  await enter(page, id);
  await page.keyboard.type("!");
  await expect(/!$/);
});

test("nothing that a logged-in page sends can be used again", async (t) => {
  const { kolu, open } = await startKolu(t);
  const page = await open();
  await page.getByText("No terminals on").waitFor();
  const sent = [];
  const session = await page.context().newCDPSession(page);
  await session.send("Network.enable");
  session.on("Network.webSocketWillSendHandshakeRequest", ({ request }) => sent.push(request));
  page.on("response", (response) => response.url().endsWith("/hosts") && sent.push({ headers: response.request().headers() }));
  await page.reload();
  await page.getByText("No terminals on").waitFor();
  await until(() => /kolu-ticket\./.test(JSON.stringify(sent)) && sent.some(({ headers }) => headers["kolu-ticket"]));
  assert.deepEqual(await replay([...sent], kolu.origin), []);
});
