import fs from "node:fs";
import path from "node:path";
import { assert, button, checkAccessibility, choose, enter, eventually, everywhere, followLink, PROMPT, seeOnScreen, SOURCE, until } from "./harness.js";
import { startRecorder } from "./recorder.js";

const NUMBERED = Array.from({ length: 400 }, (_, i) => `int line${i + 1} = ${i + 1};\n`).join("");
const item = (page, name) => page.getByRole("treeitem", { name });

/** One page, whose left half is red. */
const PDF = `%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 200 100]/Contents 4 0 R>> endobj
4 0 obj <</Length 25>> stream\n1 0 0 rg 0 0 100 100 re f\nendstream endobj\ntrailer <</Root 1 0 R>>\n`;

everywhere("the tree has git's status, diffs are live, and path:line opens there", async ({ kolu, open }) => {
  const cwd = await kolu.repository("app", { "src/main.c": NUMBERED, "<b>.txt": "<b>text</b>\n", "gone.txt": "gone\n" });
  const sh = (script) => kolu.exec("sh", ["-c", script], { cwd });
  await sh("git checkout -qb feature; echo 'int added;' >>src/main.c; git commit -qam Add; rm gone.txt");
  const id = await kolu.shell("--cwd", path.join(cwd, "src"));
  await until(async () => (await kolu.record(id)).git);
  const page = await open();
  await enter(page, id);
  await page.keyboard.type("clear; echo; echo main.c:$((300 + 21)):7: error\n");
  await seeOnScreen(page, id, `main.c:321:7: error\n${PROMPT}`);
  await followLink(page, id, "main.c:321");
  const marked = page.locator(".line[aria-current]");
  await eventually(() => marked.innerText(), /321\s+int line321 = 321;/);
  assert.equal(await marked.locator("[data-scope=type]").innerText(), "int");
  const source = page.getByRole("region", { name: "Source" });
  const height = await source.evaluate((list) => (list.scrollTo(0, 0), list.scrollHeight));
  await sh("echo >>src/main.c");
  await until(async () => (await source.evaluate((list) => list.scrollHeight)) > height);
  assert.equal(await source.evaluate((list) => list.scrollTop), 0);
  await sh("sed -i '$d' src/main.c");
  await item(page, "gone.txt deleted").waitFor();
  await checkAccessibility(page);
  await item(page, "<b>.txt").click();
  await page.getByRole("region", { name: "Source" }).getByText("<b>text</b>").waitFor();

  await button(page, "Changes").click();
  await page.locator(".line-removed").getByText("gone").waitFor();
  await sh("git checkout -q gone.txt; sed -i 's/line200 = 200/line200 = 999/' src/main.c; echo new >src/new.txt");
  await item(page, "new.txt untracked").waitFor();
  await item(page, "main.c modified").click();
  await eventually(() => page.locator(".line-added .changed").allInnerTexts(), ["999"]);
  await sh("sed -i 's/line200 = 999/line200 = 777/' src/main.c");
  await page.locator(".line-added").getByText("777").waitFor();
  await checkAccessibility(page);
  await button(page, /^196 unchanged lines/).click();
  await page.getByText("line1 =").waitFor();
  await sh("git add -A; git commit -qm More");
  await page.getByText("No changes").waitFor();
  await button(page, "Branch").click();
  await page.locator(".line-added").getByText("added").waitFor();
});

everywhere("a file is shown in the encoding of its byte-order mark, and one that is not UTF-8 says so", async ({ kolu, open }) => {
  const marked = (text) => Buffer.from(`\ufeff${text}\n`, "utf16le");
  const sound = { plain: "plain café\n", bom: "\ufeffbom café\n", little: marked("little café"), big: marked("big café").swap16() };
  const latin = (text) => Buffer.from(text, "latin1");
  const cwd = await kolu.repository("texts", { ...sound, "old.txt": latin("old café"), "old.md": latin("# crème\n"), blob: "a\0b" });
  const id = await kolu.shell("--cwd", cwd);
  const page = await open();
  await until(async () => (await kolu.record(id)).git);
  await enter(page, id);
  await choose(page, "Show its code");
  const source = () => page.locator(".line code").evaluateAll((lines) => lines.map((line) => line.textContent));

  for (const name of Object.keys(sound)) {
    await item(page, name).click();
    await eventually(source, [`${name} café`]);
    assert.equal(await page.locator(".code-note").count(), 0);
  }
  await item(page, "old.txt").click();
  await page.getByText("not valid UTF-8").waitFor();
  await button(page, "Read as Latin-1").click();
  await eventually(source, ["old café"]);
  await item(page, "old.md").click();
  await button(page, "Read as Latin-1").click();
  await page.getByRole("heading", { name: "crème" }).waitFor();
  await item(page, "blob").click();
  await page.getByText("A binary file").waitFor();
}, ["desktop"]);

everywhere("Markdown, images, PDF, HTML and SVG are previewed, and none can reach the app", async ({ t, kolu, local, open }) => {
  const outside = await startRecorder(t);
  const attack = `<img src=x onerror="document.title='taken'"><script>document.title = "taken"</script>`;
  const cwd = await kolu.repository("docs", {
    "README.md": `# Title\n\n![logo](icon.png) ![far](${local.origin}/far.png) [trap](javascript:throw(1)) [next](page.html)\n\n${attack}\n`,
    // Over several parts, as a PNG may have anything after its end.
    "icon.png": Buffer.concat([fs.readFileSync(path.join(SOURCE, "clients/web/page/public/icon-192.png")), Buffer.alloc(600_000, 0xff)]),
    "paper.pdf": PDF,
    "style.css": "h1 { color: rgb(1, 2, 3) }",
    "page.html": `<link rel=stylesheet href=style.css><h1>Hello</h1><p></p><iframe src="${outside.origin}"></iframe>
      <div><template shadowrootmode=open><iframe src="${outside.origin}"></iframe></template></div><script>
      const tries = [() => parent.document.title, () => document.cookie, () => localStorage.length, () => fetch("${local.origin}/hosts"),
        () => indexedDB.open("kolu"), () => parent.indexedDB];
      Promise.allSettled(tries.map(async (each) => each())).then((all) => document.querySelector("p").append(origin, ...all.map((each) => " " + each.status)));
    </script>`,
    "drawing.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="33" height="9" onload="parent.document.title = 1"/>',
  });
  const id = await kolu.shell("--cwd", cwd);
  const page = await open();
  const asked = [];
  page.on("response", (response) => asked.push(`${response.frame() === page.mainFrame() ? "app" : "frame"} ${new URL(response.url()).pathname}`));
  await until(async () => (await kolu.record(id)).git);
  await enter(page, id);
  await choose(page, "Show its code");
  const widthOf = (image, wanted) => until(async () => (await image.evaluate((each) => each.naturalWidth)) === wanted);

  page.provoked.push("inline event handler"); // told while the sanitiser parses
  await item(page, "README.md").click();
  await page.getByRole("heading", { name: "Title" }).waitFor();
  await widthOf(page.getByAltText("logo"), 192);
  assert.equal(await page.getByText("trap").getAttribute("href"), null);
  assert.equal(await page.locator(".markdown :is(script, [onerror])").count(), 0);
  await checkAccessibility(page);

  await page.getByRole("link", { name: "next" }).click();
  const frame = page.frameLocator("iframe");
  await until(async () => (await frame.locator("h1").evaluate((each) => getComputedStyle(each).color)) === "rgb(1, 2, 3)");
  assert.equal(await frame.locator("p").textContent(), "");
  assert.equal(await frame.locator("iframe").count(), 0);
  page.provoked.push("/hosts", "frame-src", "default-src");
  await button(page, "Run them").click();
  await frame.getByText(`null${" rejected".repeat(6)}`).waitFor();

  await item(page, "drawing.svg").click();
  await widthOf(frame.getByAltText("The drawing"), 33);
  await item(page, "icon.png").click();
  await page.getByText("192 × 192").waitFor();
  await item(page, "paper.pdf").click();
  await until(async () => (await page.getByLabel("Page 1 of 1").evaluate((each) => String(each.getContext("2d").getImageData(9, 9, 1, 1).data))) === "255,0,0,255");
  assert.equal(await page.title(), "kolu");
  // Since version 152, Chromium connects nowhere even when the scripts run.
  if (parseInt(page.context().browser().version()) >= 152) assert.equal(outside.connections, 0);
  assert.deepEqual(asked.filter((each) => /far|\/x$|^frame (?!\/preview\.html|text\/|image\/)/.test(each)), []);
});
