// Run the browser tests, print their count, and write BUILD/junit-browser.xml.
// usage: node test/browser/run.js [--test-name-pattern=REGEX] [FILE...]    (as `canvas` for canvas.test.js)
import { spawnSync } from "node:child_process";
import path from "node:path";
import { BUILD, SOURCE } from "./machine.js";

const words = process.argv.slice(2);
const { status } = spawnSync(
  process.execPath,
  [
    "--test-reporter=spec",
    "--test-reporter-destination=stdout",
    "--test-reporter=junit",
    `--test-reporter-destination=${path.join(BUILD, "junit-browser.xml")}`,
    ...words.filter((word) => word.startsWith("--")),
    path.join(SOURCE, "test/browser/suite.js"),
    ...words.filter((word) => !word.startsWith("--")),
  ],
  { stdio: "inherit" },
);
process.exit(status ?? 1);
