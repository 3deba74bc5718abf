// xterm.js under kolu's width table, with the same output as vt_drive.c.
//
//   node vt_xterm.js unicode_table.json
//
// Reads one job a line, {"cols", "rows", "stream" (hex), "offsets"}, and answers each with a line
// that lists the states at the offsets and at the end.
//
// A job with "live", a number, goes to the terminal of that number, which lasts until a job says
// "close". The answer has its replies to the "stream", or else its "state".
"use strict";
const fs = require("node:fs");
const readline = require("node:readline");
const { Terminal } = require("@xterm/headless");

// kaval/vt/unicode_class.h
const [WIDTH, PICTOGRAPH, MODIFIER, REGIONAL, KEYCAP, EMOJI_STYLE] = [3, 4, 8, 16, 32, 64];
const ZWJ = 0x200d;

// xterm.js keeps one number from character to character: state << 3 | width << 1 | joined.
// Our state is the class of the cluster's base, and these.
const [AFTER_ZWJ, GROWN, STARTED] = [128, 256, 512];

function unicodeProvider(table) {
  const classes = new Uint8Array(0x110000);
  table.ranges.forEach(([first, value], i) => classes.fill(value, first, table.ranges[i + 1]?.[0]));

  function wantedBase(value, state) {
    if (value & EMOJI_STYLE) return PICTOGRAPH | KEYCAP;
    if (value & MODIFIER || (value & PICTOGRAPH && state & AFTER_ZWJ)) return PICTOGRAPH;
    return value & REGIONAL && !(state & GROWN) ? REGIONAL : 0;
  }

  return {
    version: "kolu",
    wcwidth: (code) => classes[code] & WIDTH,
    charProperties(code, preceding) {
      const value = classes[code];
      const state = preceding >> 3;
      const widens = state & wantedBase(value, state);
      if (!state || (!widens && value & WIDTH)) {
        return ((value | STARTED) << 3) | ((value & WIDTH) << 1);
      }
      const grown = (state & ~AFTER_ZWJ) | GROWN | (code === ZWJ ? AFTER_ZWJ : 0);
      return (grown << 3) | (widens ? 2 << 1 : preceding & (WIDTH << 1)) | 1;
    },
  };
}

// xterm.js numbers the kinds of colour as proto/screen/style.h does.
function colourOf(packed) {
  const kind = packed & 0x3000000;
  return kind && kind | (packed & (kind === 0x3000000 ? 0xffffff : 0xff));
}

// Parts of this are beyond the public API, which is why the version is pinned.
function styleOf(core, cell) {
  const extended = cell.hasExtendedAttrs() ? cell.extended : { _ext: 0, urlId: 0 };
  const underline = cell.fg & 0x10000000 ? (extended._ext >> 26) & 7 || 1 : 0;
  const flags = [
    cell.isBold(), cell.isDim(), cell.isItalic(), cell.isBlink(), cell.isInverse(),
    cell.isInvisible(), cell.isStrikethrough(), cell.isOverline(),
  ];
  const attributes = flags.reduce((sum, on, bit) => sum | (on ? 1 << bit : 0), 0);
  const link = core._oscLinkService.getLinkData(extended.urlId);
  return [
    colourOf(cell.fg),
    colourOf(cell.bg),
    // SGR 59 leaves all ones.
    colourOf(extended._ext) === 0x3ffffff ? 0 : colourOf(extended._ext),
    attributes | (underline << 8) | (cell.isProtected() ? 1 << 11 : 0),
    link ? `${link.id ? `id=${link.id}` : ""};${link.uri}` : "",
  ];
}

function cellsOf(terminal, line, next) {
  // xterm.js styles the column that a wide character skips; to kolu it is no cell.
  const skipped =
    next?.isWrapped && next.getCell(0).getWidth() === 2 && !line.getCell(terminal.cols - 1).getChars();
  const cells = [];
  for (let x = 0; x < terminal.cols - (skipped ? 1 : 0); x++) {
    const cell = line.getCell(x);
    const text = cell.getChars() || " ";
    const style = styleOf(terminal._core, cell);
    const isTail = !cell.getWidth() && x > 0 && line.getCell(x - 1).getWidth() === 2;
    if (!isTail && (text !== " " || style.some(Boolean))) {
      cells.push([x, text, cell.getWidth() || 1, ...style]);
    }
  }
  return cells;
}

function modesOf(terminal) {
  const { modes, _core: core } = terminal;
  const set = {
    1: modes.applicationCursorKeysMode,
    7: modes.wraparoundMode,
    25: !core.coreService.isCursorHidden,
    45: modes.reverseWraparoundMode,
    66: modes.applicationKeypadMode,
    1004: modes.sendFocusMode,
    2004: modes.bracketedPasteMode,
    2026: modes.synchronizedOutputMode,
    [{ x10: 9, vt200: 1000, drag: 1002, any: 1003 }[modes.mouseTrackingMode] ?? 0]: true,
    [{ SGR: 1006, SGR_PIXELS: 1016 }[core.coreMouseService.activeEncoding] ?? 0]: true,
  };
  return {
    alternate: terminal.buffer.active.type === "alternate",
    insert: modes.insertMode,
    origin: modes.originMode,
    private: Object.keys(set).map(Number).filter((number) => number && set[number]),
    margins: [core.buffer.scrollTop, core.buffer.scrollBottom, 0, terminal.cols - 1],
  };
}

function linesOf(buffer, from, to) {
  return Array.from({ length: to - from }, (_, i) => buffer.getLine(from + i));
}

function stateOf(terminal, said) {
  const { active, normal } = terminal.buffer;
  const screen = linesOf(active, active.baseY, active.baseY + terminal.rows);
  const textOf = (line) => line.translateToString(true).replace(/ +$/, "");
  return {
    screen: screen.map(textOf),
    history: linesOf(normal, 0, normal.baseY).map(textOf),
    cursor: [Math.min(active.cursorX, terminal.cols - 1), active.cursorY],
    modes: modesOf(terminal),
    wrapped: screen.map((_, y) => screen[y + 1]?.isWrapped ?? false),
    cells: screen.map((line, y) => cellsOf(terminal, line, screen[y + 1])),
    ...said,
  };
}

function openTerminal(provider, cols, rows) {
  const terminal = new Terminal({
    cols, rows, scrollback: 20000, allowProposedApi: true, logLevel: "off",
    windowOptions: { pushTitle: true, popTitle: true },
  });
  const said = { title: "", replies: "" };

  terminal.unicode.register(provider);
  terminal.unicode.activeVersion = provider.version;
  terminal.onTitleChange((title) => (said.title = title));
  terminal.onData((reply) => (said.replies += reply));
  return { terminal, said };
}

function run(provider, { cols, rows, stream, offsets }) {
  const { terminal, said } = openTerminal(provider, cols, rows);
  const bytes = Buffer.from(stream, "hex");
  let fed = 0;

  const states = [...offsets, bytes.length].map((offset) => {
    terminal._core.writeSync(bytes.subarray(fed, offset));
    fed = offset;
    return stateOf(terminal, said);
  });
  terminal.dispose();
  return states;
}

const liveTerminals = new Map();

function runLive(provider, { live, cols, rows, stream, state, close }) {
  if (!liveTerminals.has(live)) liveTerminals.set(live, openTerminal(provider, cols, rows));
  const { terminal, said } = liveTerminals.get(live);

  if (close) {
    terminal.dispose();
    return liveTerminals.delete(live);
  }
  terminal.resize(cols, rows);
  if (state) return stateOf(terminal, said);
  said.replies = "";
  terminal._core.writeSync(Buffer.from(stream, "hex"));
  return said;
}

// Node would print the line that threw, which is the whole of xterm.js.
process.on("uncaughtException", (error) => {
  console.error(error.stack);
  process.exit(1);
});

const provider = unicodeProvider(JSON.parse(fs.readFileSync(process.argv[2], "utf8")));
readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const job = JSON.parse(line);
  console.log(JSON.stringify((job.live ? runLive : run)(provider, job)));
});
