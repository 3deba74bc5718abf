// Bundle the page into one file, to be linked into kolu-web: a MessagePack map from each path to {type, data, gzip?}.
// usage: node build.js OUTPUT UNICODE_TABLE_JSON    (`make` calls this)
import { encode } from "@msgpack/msgpack";
import * as esbuild from "esbuild";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const [output, unicodeTable] = process.argv.slice(2).map((each) => path.resolve(each));
process.chdir(path.dirname(fileURLToPath(import.meta.url)));

const TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".webmanifest": "application/manifest+json",
  ".woff2": "font/woff2",
};

const files = new Map(fs.readdirSync("public").map((name) => [`/${name}`, fs.readFileSync(`public/${name}`)]));
const inputs = new Set();

/** Adds the outputs to `files`. Nothing is written to disk: the folder "site" is only a prefix of their names. */
async function bundle(options) {
  const { outputFiles, metafile } = await esbuild.build({
    ...{ absWorkingDir: process.cwd(), outdir: "site", write: false, metafile: true, logLevel: "warning" },
    ...{ bundle: true, minify: true, target: ["es2022", "safari16"], legalComments: "none" },
    ...options,
  });
  for (const name of Object.keys(metafile.inputs)) inputs.add(name);
  for (const file of outputFiles) files.set(`/${path.relative("site", file.path)}`, Buffer.from(file.contents));
  return metafile.outputs;
}

/** The script and all that it imports statically, which the browser is told to fetch in parallel. */
function eagerScripts(outputs, name, found = new Set()) {
  found.add(name);
  for (const { path: next, kind } of outputs[name].imports) {
    if (kind === "import-statement" && !found.has(next)) eagerScripts(outputs, next, found);
  }
  return found;
}

function addPage(name, mark, content) {
  files.set(`/${name}`, Buffer.from(fs.readFileSync(name, "utf8").replace(`<!-- ${mark} -->`, () => content)));
}

/** Names under assets/ contain a hash of the content, so they can be cached for ever. Returns the files that the page
 * starts with. */
async function addApp() {
  const outputs = await bundle({
    ...{ entryPoints: ["src/main.tsx"], outdir: "site/assets", entryNames: "[name]-[hash]", format: "esm", splitting: true },
    ...{ loader: { ".woff2": "file" }, alias: { "kolu:unicode-table": unicodeTable } },
  });
  const main = Object.keys(outputs).find((name) => outputs[name].entryPoint === "src/main.tsx");
  const [styles, script, ...more] = [outputs[main].cssBundle, ...eagerScripts(outputs, main)].map((name) => name.slice("site".length));
  const tags = [
    `<link rel="stylesheet" href="${styles}">`,
    `<script type="module" src="${script}"></script>`,
    ...more.map((url) => `<link rel="modulepreload" href="${url}">`),
  ];
  addPage("index.html", "bundle", tags.join("\n    "));
  return ["/index.html", "/icon.svg", styles, script, ...more];
}

/** src/FOLDER/NAME.worker.ts becomes /NAME.worker.js: a service worker needs a fixed address at the root. */
async function addWorkers(coreFiles) {
  const workers = fs.readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".worker.ts"));
  const entryPoints = workers.map((name) => ({ in: `src/${name}`, out: path.basename(name, ".ts") }));
  await bundle({ entryPoints, format: "esm", define: { CORE_FILES: JSON.stringify(coreFiles) } });
}

/** The preview frame has no origin, so it may not fetch a script of ours. Its script is inlined. */
async function addPreview() {
  await bundle({ entryPoints: ["src/code/preview/frame-script.ts"] });
  addPage("preview.html", "script", `<script>${files.get("/frame-script.js")}</script>`);
  files.delete("/frame-script.js");
}

function addLicences() {
  const folders = [...inputs].map((name) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(name)?.[0]);
  const notices = [...new Set(folders.filter(Boolean))].sort().map((folder) => {
    const { name, version, license } = JSON.parse(fs.readFileSync(`${folder}/package.json`, "utf8"));
    const file = fs.readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    return `${name} ${version} (${license})\n\n${file ? fs.readFileSync(`${folder}/${file}`, "utf8") : ""}`;
  });
  files.set("/licences.txt", Buffer.from(notices.join(`\n${"-".repeat(72)}\n`)));
}

await addWorkers(await addApp());
await addPreview();
addLicences();

const archive = [...files].map(([name, data]) => {
  const type = TYPES[path.extname(name)];
  return [name, { type, data, ...(type.startsWith("text/") && { gzip: gzipSync(data, { level: 9 }) }) }];
});
fs.mkdirSync(path.dirname(output), { recursive: true });
fs.writeFileSync(output, encode(Object.fromEntries(archive)));
