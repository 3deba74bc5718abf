import fs from "node:fs";
import path from "node:path";
import {
  assert, button, checkAccessibility, choose, enter, eventually, everywhere, followLink, inXterm, paneOf, placeOf, PROMPT,
  screenOf, seeExactly, seeOnScreen, until,
} from "./harness.js";

everywhere("vim stays as it is through a restart of the server and kills of padi and kaval", async ({ kolu, local, remote, open }) => {
  const id = await kolu.shell();
  const page = await open();
  await enter(page, id);
  await page.keyboard.type("seq 300; vim -u NONE -N notes\n");
  await seeOnScreen(page, id, '"notes"');
  await page.keyboard.type("istart");
  let before = await until(async () => /^start\n[^]*-- INSERT --[^]*/.exec(await screenOf(page, id))?.[0]);
  await page.evaluate(() => (globalThis.isTheSamePage = true));

  const faults = {
    web: async () => {
      await local.stopWeb("SIGKILL");
      await page.getByRole("alert").getByText("Reconnecting to").waitFor();
      assert.equal(await screenOf(page, id), before);
      await local.startWeb();
    },
    padi: () => kolu.crash("padi"),
    kaval: () => kolu.crash("kaval"),
    ...(remote && { ssh: () => remote.hangUp() }),
  };
  for (const [name, cause] of Object.entries(faults)) {
    await cause();
    await until(async () => (await screenOf(page, id)) === before); // a repaint empties the rows until the next frame
    await page.keyboard.type(`-${name}`);
    const wanted = before.replace(/^.*/, (line) => `${line}-${name}`);
    await eventually(() => screenOf(page, id), wanted);
    before = wanted;
  }
  await page.keyboard.press("Escape");
  await page.keyboard.type(":wq\n");
  await seeOnScreen(page, id, PROMPT);
  assert.equal(fs.readFileSync(path.join(kolu.home, "notes"), "utf8"), `start-${Object.keys(faults).join("-")}\n`);
  assert.match(await seeExactly(page, kolu, id), /^1\n2\n3$/m);
  assert(await page.evaluate(() => globalThis.isTheSamePage));
});

everywhere("screen and history are kaval's after a flood, a resize and a reload, and can be searched", async ({ kolu, open }) => {
  const id = await kolu.shell();
  const page = await open();
  await enter(page, id);
  await kolu.type(id, "seq 200000; clear; seq 2000; printf '👨‍👩‍👧❤️🫠日本é %.0s' {1..30}; printf '\\nneedle%s\\n' 1; seq 99");
  await seeOnScreen(page, id, `99\n${PROMPT}`);
  const { cols } = await kolu.record(id);
  await seeExactly(page, kolu, id);
  if (await page.locator(".phone-bar").count()) await page.setViewportSize({ width: 360, height: 700 });
  else await button(page, "Maximise").click();
  await until(async () => (await kolu.record(id)).cols !== cols);
  await seeExactly(page, kolu, id);
  await page.reload();
  assert.match(await seeExactly(page, kolu, id), /^1\n2\n/);

  await choose(page, "Find…");
  await page.keyboard.type("needle1");
  await page.getByText("1 of 1").waitFor();
  await seeOnScreen(page, id, "needle1");
  await checkAccessibility(page);
  await kolu.type(id, "printf '\\033[999;999H\\033[1Jerased\\n'");
  await eventually(() => kolu.run("snapshot", id), /^rased\nready\$/m);
  await seeExactly(page, kolu, id);
});

everywhere("programs get every key, one reply to a query, and a Shift+Enter of their own", async ({ kolu, open }) => {
  const plain = await kolu.recorder("\\033[?2004h");
  const page = await open();
  await enter(page, plain.id);
  const letters = [..."abcdefgklmoprsuvxyz"];
  for (const key of [...letters.map((letter) => `Control+${letter}`), "Alt+k", "Control+Shift+_", "Shift+Tab", "Shift+Enter", "Enter"]) {
    await page.keyboard.press(key);
  }
  const controls = letters.map((letter) => String.fromCharCode(letter.charCodeAt(0) & 31)).join("");
  await plain.expect(`${controls}\x1bk\x1f\x1b[Z\x1b\r\r`);

  const left = await kolu.recorder("\\033[?1049h\\033[>1u\\033[?1049l");
  await enter(page, left.id);
  await page.keyboard.press("Shift+Enter");
  await left.expect("\x1b\r");

  const modern = await kolu.recorder("\\033[>1u");
  await enter(page, modern.id);
  await page.keyboard.press("Shift+Enter");
  await modern.expect("\x1b[13;2u");
  fs.writeFileSync(`/proc/${(await kolu.record(modern.id)).pid}/fd/0`, "\x1b[5n\x1b]11;?\x07asked");
  await seeOnScreen(page, modern.id, "asked");
  await page.keyboard.press("x");
  await modern.expect("\x1b[13;2u\x1b[0n\x1b]11;rgb:1010/1313/1818\x07x");
});

everywhere("text is copied and pasted, by a person or by OSC 52", async ({ kolu, open }) => {
  const { id, expect } = await kolu.recorder("\\033[?2004h");
  const page = await open({ permissions: ["clipboard-read", "clipboard-write"] });
  const clipboard = () => page.evaluate(() => navigator.clipboard.readText());
  const say = async (text) => fs.writeFileSync(`/proc/${(await kolu.record(id)).pid}/fd/0`, text);
  await enter(page, id);
  const { x, y } = await placeOf(page, id, "listening");
  await page.mouse.dblclick(x, y);
  await choose(page, "Copy");
  await until(async () => (await clipboard()) === "listening");

  await page.mouse.click(x, y + 60);
  await say(`\x1b]52;c;${Buffer.from("é\n\x1b[201~rm").toString("base64")}\x07`);
  await until(async () => (await clipboard()).startsWith("é"));
  await page.keyboard.press("Control+Shift+V");
  await choose(page, "Paste");
  await expect("\x1b[200~é\r[201~rm\x1b[201~".repeat(2));

  await page.evaluate(() => {
    navigator.clipboard.writeText = () => {
      delete navigator.clipboard.writeText;
      return Promise.reject(new Error("denied"));
    };
  });
  await page.mouse.click(x, y + 60);
  await say(`\x1b]52;c;${btoa("later")}\x07`);
  await button(page.getByRole("log"), "Copy").click();
  await until(async () => (await clipboard()) === "later");
});

everywhere("a long paste arrives whole although its pane is left", async ({ kolu, open }) => {
  const { id, typed } = await kolu.recorder("\\033[?2004h");
  const page = await open();
  await enter(page, id);
  await paneOf(page, id).locator(".pane-screen").evaluate(({ xterm }) => {
    xterm.paste("x".repeat(3e6));
    history.back();
  });
  await paneOf(page, id).waitFor({ state: "detached" });
  await until(() => typed() === `\x1b[200~${"x".repeat(3e6)}\x1b[201~`, "the paste");
}, ["phone"]);

everywhere("a dropped file and a pasted image reach the host, and their paths are typed", async ({ kolu, open }) => {
  const { id, typed } = await kolu.recorder();
  const page = await open();
  await enter(page, id);
  for (const [type, name, size] of [["drop", "my notes.txt", 600_000], ["paste", "image.png", 9]]) {
    const before = typed().length;
    await paneOf(page, id).locator("textarea").evaluate((element, [type, name, size]) => {
      const data = new DataTransfer();
      data.items.add(new File([Uint8Array.from({ length: size }, (_, i) => i % 251)], name));
      const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      element.dispatchEvent(type === "drop" ? new DragEvent(type, options) : new ClipboardEvent(type, options));
    }, [type, name, size]);
    const file = (await until(() => typed().slice(before).includes(path.extname(name)) && typed().slice(before))).trim();
    assert(file.startsWith(kolu.folder) && file.endsWith(name.replace(" ", "_")), file);
    assert(fs.readFileSync(file).equals(Uint8Array.from({ length: size }, (_, i) => i % 251)));
  }
});

everywhere("links open only safe addresses, and the theme and the text's size can be chosen", async ({ kolu, local, open }) => {
  const link = (url, text) => `\\033]8;;${url}\\007${text}\\033]8;;\\007\\r\\n`;
  const { id } = await kolu.recorder(`\\r\\n${link("javascript:alert(1)", "trap")}${link(`${local.origin}/icon.svg`, "named")}${local.origin}/licences.txt\\r\\n`);
  const page = await open();
  const opened = [];
  page.context().on("page", (popup) => opened.push(popup));
  await button(page, "Settings").click();
  await page.getByRole("menuitemcheckbox", { name: "Light theme" }).click();
  await enter(page, id);
  assert.equal(await inXterm(page, id, (xterm) => xterm.options.theme.background), "#ffffff");
  await checkAccessibility(page);
  const trap = await placeOf(page, id, "trap");
  await page.mouse.click(trap.x, trap.y);
  await followLink(page, id, "named");
  await until(() => opened.length);
  await followLink(page, id, "licences");
  await until(() => String(opened.map((popup) => popup.url())) === `${local.origin}/icon.svg,${local.origin}/licences.txt`);

  const { cols } = await kolu.record(id);
  await page.keyboard.press("Control+Shift+K");
  await page.keyboard.type("larger\n");
  await until(async () => (await kolu.record(id)).cols < cols);
});

everywhere("two windows share a terminal: the typist sets its size, and a detach is obeyed", async ({ kolu, open }) => {
  const id = await kolu.shell();
  const [desk, phone] = [await open(), await open({ size: "phone" })];
  const sizeIs = (page) => until(async () => (await kolu.record(id)).cols === (await inXterm(page, id, ({ cols }) => cols)));
  await enter(desk, id);
  await enter(phone, id);
  await sizeIs(phone);
  await phone.keyboard.type("echo $((6 * 7))\n");
  await seeOnScreen(desk, id, /^42$/m);
  await button(desk, "Fit here").click();
  await sizeIs(desk);
  await kolu.run("detach", id);
  await button(phone, "Attach").click();
  await sizeIs(phone);
  await eventually(async () => (await kolu.record(id)).viewers, 1);
}, ["desktop"]);
