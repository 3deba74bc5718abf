import fs from "node:fs";
import path from "node:path";
import {
  assert, button, checkAccessibility, choose, enter, entryOf, eventually, everywhere, fillIn, isPhone, PROMPT, seeOnScreen, tileOf, until,
} from "./harness.js";

const HOSTILE = "<img/src=x/onerror=throw(1)>";

everywhere("terminals are listed by repository, with their state, their question and an unread mark", async ({ kolu, open }) => {
  const [zebra, apple] = [await kolu.repository("zebra"), await kolu.repository("apple")];
  await kolu.exec("git", ["checkout", "-qb", HOSTILE], { cwd: apple });
  const ids = [await kolu.shell("--name", "loose"), await kolu.shell("--cwd", zebra), await kolu.agent("--cwd", apple, "--intent", HOSTILE)];
  const [page, other] = [await open(), await open()];
  const order = () => page.locator("[data-row], [data-card]").evaluateAll((all) => all.map(({ dataset }) => dataset.row ?? dataset.card));
  await until(async () => String(await order()) === String([...ids].reverse()));
  const agent = ids[2];

  await kolu.submit(agent, "mock:until=go mock:ask");
  await entryOf(page, agent).getByText("Working").waitFor();
  fs.writeFileSync(path.join(apple, "go"), "");
  const question = page.getByRole("region", { name: "Needs you" }).getByRole("button", { name: /Which colour\?/ });
  await eventually(() => question.innerText(), /\d+s/);
  await page.getByRole("log").getByText(/^<img.*>( on box)? needs you/).waitFor();
  await entryOf(other, agent).getByLabel("Unread").waitFor();
  await until(async () => (await page.title()) === "(1) kolu");
  assert.deepEqual(await order(), [...ids].reverse());
  await checkAccessibility(page);

  await question.click();
  await seeOnScreen(page, agent, "Which colour?");
  await entryOf(other, agent).getByLabel("Unread").waitFor({ state: "detached" });
  await eventually(() => page.locator(".title-bar-focused, .phone-bar").innerText(), /(?=.*Needs you)(.*<img\/src=x){2}/s);
  await enter(page, agent);
  await page.keyboard.press("Enter");
  await other.getByRole("region", { name: "Needs you" }).waitFor({ state: "detached" });
  assert.equal(await page.locator("img:not([src='/icon.svg'])").count(), 0);
});

everywhere("a new agent is ready, and a failure needs the user until it is looked at", async ({ kolu, open }) => {
  const [, agent] = [await kolu.shell(), await kolu.agent("--name", "worker")];
  const page = await open();
  await entryOf(page, agent).getByText("Ready").waitFor();
  assert.equal(await page.title(), "kolu");

  await kolu.submit(agent, "mock:fail");
  await entryOf(page, agent).getByText("Failed", { exact: true }).waitFor();
  await page.getByRole("log").getByText(/^worker( on box)? has failed/).waitFor();
  await checkAccessibility(page);
  await page.getByRole("region", { name: "Needs you" }).getByRole("button", { name: /scripted failure/ }).click();
  await page.getByRole("region", { name: "Needs you" }).waitFor({ state: "detached" });
});

everywhere("a title bar has the pull request, and the page is worked by keyboard alone", async ({ kolu, open }) => {
  const cwd = await kolu.repository("site");
  await kolu.pullRequest(cwd, { number: 12, title: HOSTILE, url: "javascript:throw(1)", checks: "FAILURE" });
  const [first, second] = [await kolu.shell("--name", "first", "--cwd", cwd), await kolu.agent("--name", "second")];
  const page = await open();
  const badge = tileOf(page, first).getByLabel(`Pull request #12, open, checks fail: ${HOSTILE}`);
  assert.equal(await badge.getAttribute("href"), null);
  const hasKeyboard = (name) => until(async () => (await page.evaluate(() => document.activeElement.ariaLabel)) === `Terminal ${name}`);

  await page.keyboard.press("Control+Shift+K");
  await checkAccessibility(page);
  await page.keyboard.type("site\n");
  await hasKeyboard("first");
  await page.keyboard.press("Control+Shift+Period");
  await hasKeyboard("second");
  await page.keyboard.press("Control+Shift+L");
  await page.keyboard.press("ArrowUp");
  await page.keyboard.press("Enter");
  await hasKeyboard("first");
  await kolu.submit(second, "mock:ask");
  await page.getByRole("region", { name: "Needs you" }).waitFor();
  await page.keyboard.press("Control+Shift+A");
  await hasKeyboard("second");
  await page.keyboard.press("Control+Shift+E");
  await hasKeyboard("home");
  await page.keyboard.press("Control+Shift+K");
  await page.keyboard.type("rename\nthird\n");
  await until(() => kolu.record("third"));
  await hasKeyboard("third");
  assert.equal((await kolu.run("snapshot", first)).trim(), PROMPT);
}, ["desktop"]);

everywhere("a title that a program sets stays text", async ({ kolu, open }) => {
  const id = await kolu.create("--no-shell", "--", "sh", "-c", 'printf "\\033]2;%s\\007" "$0"; exec cat', HOSTILE);
  const page = await open();
  await tileOf(page, id).getByText(HOSTILE).waitFor();
  assert.equal(await page.locator("img:not([src='/icon.svg'])").count(), 0);
}, ["desktop"]);

everywhere("a terminal is made, named, pinned, put to sleep, woken, and killed only after a yes", async ({ kolu, open }) => {
  await kolu.repository("app");
  const page = await open();
  await page.getByText("No terminals on").waitFor();
  await checkAccessibility(page);
  if (isPhone(page)) await button(page, "New").click();
  else await page.locator(".canvas").click({ button: "right", position: { x: 40, y: 60 } });
  await page.getByRole("menuitem", { name: "New worktree…" }).click();
  await fillIn(page, { Branch: "no good", Repository: "~/app", Name: "first try", Command: "claude" }, "Create");
  await page.getByRole("dialog").getByRole("alert").waitFor();
  await checkAccessibility(page);
  await fillIn(page, { Branch: "fix" }, "Create");
  await page.getByText("started at main").waitFor();
  const { id, git, name } = await until(async () => (await kolu.json("ls")).find(({ agent, git }) => git && agent?.state === "waiting"));
  assert.deepEqual([git.branch, git.isWorktree, name], ["fix", true, "first try"]);
  await kolu.submit(id, "remember me");
  await seeOnScreen(page, id, "You said: remember me");

  await choose(page, "Rename…");
  await fillIn(page, { Name: "fixer" }, "Rename");
  await choose(page, "Pin");
  await until(async () => (await kolu.record("fixer"))?.pinned);
  const sessionId = await until(async () => (await kolu.record(id)).agent?.sessionId);
  await choose(page, "Sleep…");
  await fillIn(page, {}, "Sleep");
  await page.getByText("Waking it resumes claude-code").waitFor();
  await seeOnScreen(page, id, "You said: remember me");
  await button(page, "Wake").click();
  await until(async () => (await kolu.record(id)).agent?.sessionId === sessionId);

  await page.locator(".pane-active").waitFor();
  await choose(page, "Kill…");
  await page.keyboard.press("Enter"); // Cancel has the focus.
  await choose(page, "Kill…");
  assert.equal((await kolu.record(id)).state, "active");
  await fillIn(page, {}, "Kill");
  await page.getByText("No terminals on").waitFor();
  await eventually(() => kolu.record(id), undefined);
});

everywhere("after a reboot a card offers to restore", async ({ kolu, open }) => {
  const id = await kolu.agent("--name", "worker");
  const page = await open();
  await entryOf(page, id).waitFor();
  await kolu.crash("all");
  const card = page.getByRole("region", { name: "Restore" });
  await eventually(() => card.innerText(), /1 terminal on .* was cut off.*1 agent will resume. worker/s);
  await checkAccessibility(page);
  await button(card, "Restore").click();
  await card.waitFor({ state: "detached" });
  await kolu.reach(id, "waiting");
});

everywhere("the system tells of an agent that asks or finishes unseen", async ({ kolu, open }) => {
  const id = await kolu.agent("--name", "worker");
  const away = (page) => page.addInitScript(() => {
    document.hasFocus = () => false;
    const { showNotification } = ServiceWorkerRegistration.prototype;
    globalThis.shown = [];
    ServiceWorkerRegistration.prototype.showNotification = async function (title, options) {
      await showNotification.call(this, title, options);
      globalThis.shown.push(title);
    };
  });
  const page = await open({ permissions: ["notifications"], serviceWorkers: "allow", before: away });
  // Chromium forgets a notification if the list is read while that is being shown.
  async function notifications(last) {
    await page.waitForFunction((words) => globalThis.shown.at(-1)?.endsWith(words), last);
    return page.evaluate(async () => (await (await navigator.serviceWorker.ready).getNotifications()).map(({ title, body }) => `${title}: ${body}`).join());
  }
  await button(page, "Settings").click();
  await page.getByRole("menuitemcheckbox", { name: "Notifications" }).click();
  await page.waitForFunction(() => Object.entries(localStorage).some((entry) => /notifications\W*true/.test(String(entry))));
  await entryOf(page, id).first().waitFor();
  await kolu.submit(id, "mock:ask");
  await until(async () => /^worker( on box)? needs you: .*Which colour/.test(await notifications("needs you")));
  await kolu.run("send", id, "--key", "Enter");
  await until(async () => /^worker( on box)? has finished/.test(await notifications("has finished")));
}, ["desktop", "phone"]);
