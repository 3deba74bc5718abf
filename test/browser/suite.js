// Loads the test files into one process, so that they share a browser. run.js starts it.
import fs from "node:fs";
import { after } from "node:test";
import { stopBrowser } from "./browser.js";
import { stopMachines } from "./machine.js";

after(() => Promise.all([stopBrowser(), stopMachines()]));

const wanted = process.argv.slice(2);
const files = fs.readdirSync(new URL(".", import.meta.url)).filter((name) => name.endsWith(".test.js"));
const chosen = files.filter((name) => !wanted.length || wanted.includes(name.replace(".test.js", "")));
if (!chosen.length) throw new Error(`no test file is called ${wanted.join(" or ")}`);
await Promise.all(chosen.map((name) => import(`./${name}`)));
