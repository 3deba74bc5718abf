// A private kolu: the real programs, with a state root and a home of their own, and stand-in agents on its PATH.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { isDeepStrictEqual, promisify } from "node:util";

export const SOURCE = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = path.resolve(SOURCE, process.env.KOLU_BUILD ?? "build");
export const PATIENCE_MS = 1000 * Number(process.env.KOLU_TEST_PATIENCE_S ?? 30);
export const PROMPT = "ready$";
const KOLU = path.join(BUILD, "bin/kolu");

/** Wait for a true value, and return it. `what` may be a function, to describe the last state. */
export async function until(condition, what = condition.toString()) {
  const deadline = Date.now() + PATIENCE_MS;
  for (let ms = 5; ; ms = Math.min(ms * 1.5, 100)) {
    const result = await condition();
    if (result) return result;
    if (Date.now() > deadline) assert.fail(`gave up waiting for ${typeof what === "function" ? await what() : what}`);
    await pause(ms);
  }
}

/** Wait until `read` gives that value, or a match of it. */
export async function eventually(read, wanted) {
  const isPattern = wanted instanceof RegExp;
  let last;
  await until(async () => {
    last = await read();
    return isPattern ? wanted.test(last) : isDeepStrictEqual(last, wanted);
  }, () => (isPattern ? assert.match(last, wanted) : assert.deepEqual(last, wanted)));
}

let helper;

function startHelper() {
  const python = fs.existsSync("/usr/bin/python3") ? "/usr/bin/python3" : "python3";
  const child = spawn(python, [path.join(SOURCE, "test/browser/machines.py")], { stdio: ["pipe", "pipe", "inherit"] });
  const answers = readline.createInterface(child.stdout)[Symbol.asyncIterator]();
  return { child, answers, folder: fs.mkdtempSync(path.join(os.tmpdir(), "kolu-browser-")) };
}

async function askHelper(...request) {
  helper.child.stdin.write(`${JSON.stringify(request)}\n`);
  const { result, error } = JSON.parse((await helper.answers.next()).value);
  if (error) throw new Error(error);
  return result;
}

export async function stopMachines() {
  if (!helper) return;
  helper.child.stdin.end();
  await once(helper.child, "exit");
  fs.rmSync(helper.folder, { recursive: true, force: true });
  helper = undefined;
}

export class Machine {
  static async make() {
    helper ??= startHelper();
    const folder = fs.mkdtempSync(path.join(helper.folder, "m"));
    return Object.assign(new Machine(), { folder }, await askHelper("make", folder));
  }

  /** Run any program with this machine's environment, and return its output. */
  async exec(program, args, options = {}) {
    const settings = { env: this.env, cwd: this.home, timeout: 2 * PATIENCE_MS, maxBuffer: 1 << 26, ...options };
    const running = promisify(execFile)(program, args.map(String), settings);
    running.child.stdin.end();
    return (await running).stdout;
  }

  run(...args) {
    return this.exec(KOLU, args);
  }

  async json(verb, ...args) {
    return JSON.parse(await this.run(verb, "--json", ...args));
  }

  async create(...args) {
    return (await this.run("create", ...(args.includes("--parent") ? [] : ["--toplevel"]), ...args)).trim();
  }

  /** Create a terminal with bash, and wait for its prompt. */
  async shell(...args) {
    const id = await this.create(...args);
    await this.see(id, "ready\\$");
    return id;
  }

  /** A program that writes `setup`, and puts each byte of its input in a file. Returns its id, and what reads that. */
  async recorder(setup = "") {
    const file = path.join(fs.mkdtempSync(path.join(this.home, "typed-")), "bytes");
    const id = await this.create("--no-shell", "--", "sh", "-c", 'stty raw -echo; : >"$0"; printf "$1listening"; exec cat >"$0"', file, setup);
    await this.see(id, "listening");
    const typed = () => fs.readFileSync(file, "utf8");
    return { id, typed, expect: (wanted) => eventually(typed, wanted) };
  }

  /** A stand-in for Claude Code that is waiting. test/e2e/standins.py lists the words that steer it. */
  async agent(...args) {
    const id = await this.create(...args, ...(args.includes("--") ? [] : ["--", "claude"]));
    await this.reach(id, "waiting");
    return id;
  }

  submit(id, prompt) {
    return this.run("send", id, "--submit", "--", prompt);
  }

  reach(id, state) {
    return until(async () => (await this.record(id))?.agent?.state === state, `the agent to be ${state}`);
  }

  /** Type a line and Enter. */
  type(id, line) {
    return this.run("send", id, "--no-paste", "--", `${line}\r`);
  }

  /** Wait for output that matches a PCRE2 pattern, from the terminal's start. */
  see(id, pattern) {
    return this.run("wait", id, "--until", `match:${pattern}`, "--since", 0, "--timeout", PATIENCE_MS);
  }

  /** By id, name or a prefix of the id. */
  async record(id) {
    return (await this.json("ls", "--all")).find((each) => each.id.startsWith(id) || each.name === id);
  }

  /** A repository in the home, with one commit of these files. Returns its path. */
  async repository(name, files = { "README.md": `# ${name}\n` }) {
    const folder = path.join(this.home, name);
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
      fs.writeFileSync(path.join(folder, file), content);
    }
    const script = `git init -qb main && git config user.name Test && git config user.email test@example.com &&
      git add -A && git commit -qm Start`;
    await this.exec("sh", ["-c", script], { cwd: folder });
    return folder;
  }

  /** Give the checkout a remote, for which a stand-in for gh finds this pull request. */
  async pullRequest(cwd, { checks, ...fields }) {
    const statusCheckRollup = [{ __typename: "CheckRun", name: "build", status: "COMPLETED", conclusion: checks }];
    const script = `git remote add origin git@github.com:o/r.git; printf %s "$1" >"$(git rev-parse --git-dir)/pull-request"`;
    const gh = '#!/bin/sh\ncat "$(git rev-parse --git-dir)/pull-request" || { echo no pull requests found >&2; exit 1; }\n';
    fs.writeFileSync(path.join(this.env.PATH.split(":")[0], "gh"), gh, { mode: 0o755 });
    await this.exec("sh", ["-c", script, "sh", JSON.stringify({ state: "OPEN", statusCheckRollup, ...fields })], { cwd });
  }

  /** SIGKILL "padi", "kaval" or "keeper", or "all" as a reboot does. */
  crash(daemon) {
    return askHelper("crash", this.folder, daemon);
  }

  /** Put a real sshd before this machine. Returns the value for KOLU_SSH. */
  serveSsh() {
    // A folder for bundles that all tests share, so that kolu is copied to the host only once.
    const bundles = path.join(helper.folder, "bundles");
    fs.mkdirSync(bundles, { recursive: true });
    return askHelper("serve_ssh", this.folder, bundles);
  }

  /** Configure the brain, with a mock whose roles say "y" and Enter unless they are given here. */
  advise(answers) {
    return askHelper("advise", this.folder, answers);
  }

  /** Pair an authenticator, and return its next code. */
  enrol() {
    return askHelper("enrol_and_code", this.folder);
  }

  /** Cut every ssh connection to it. */
  hangUp() {
    return askHelper("hang_up", this.folder);
  }

  /** Start `kolu web`, on the port that is reserved for this machine. Sets `url`, which logs in, and `origin`. */
  async startWeb(...args) {
    this.web = spawn(KOLU, ["web", ...(args.includes("--port") ? [] : ["--port", String(this.port)]), ...args], { env: this.env, cwd: this.home, stdio: "pipe" });
    let errors = "";
    this.web.stderr.on("data", (text) => (errors += text));
    const { value: line } = await readline.createInterface(this.web.stdout)[Symbol.asyncIterator]().next();
    this.url = /https?:\/\/\S+/.exec(line ?? "")?.[0] ?? assert.fail(`kolu web printed no address: ${errors}`);
    this.origin = new URL(this.url).origin;
  }

  async stopWeb(signal = "SIGTERM") {
    if (this.web?.kill(signal)) await once(this.web, "exit");
  }

  /** Fails if a daemon has crashed or is left. */
  async close() {
    await this.stopWeb();
    await askHelper("close", this.folder);
  }
}
