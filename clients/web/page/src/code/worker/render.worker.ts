/** Syntax colouring and Markdown run in this worker, because a file can make either take minutes. */
import type { RootContent } from "hast";
import { Marked } from "marked";
import { languageOf, lowlight } from "./languages";

/** A line's colours: the length and the highlight.js scope of each span. The scope "" is plain text. */
export type Spans = [length: number, scope: string][];
export type Jobs = typeof jobs;
type Request = { [Kind in keyof Jobs]: { kind: Kind; job: Parameters<Jobs[Kind]>[0] } }[keyof Jobs];

const marked = new Marked({ renderer: { checkbox: ({ checked }) => (checked ? "☑ " : "☐ ") } });

const jobs = {
  /** `name` is the file's. The result is empty for an unknown language. */
  colour({ name, lines }: { name: string; lines: string[] }): Spans[] {
    const language = languageOf(name, lines[0] ?? "");
    let line: Spans = [];
    const all = [line];

    function walk(nodes: RootContent[], scope: string): void {
      for (const node of nodes) {
        if (node.type === "element") walk(node.children, String(node.properties.className).replace("hljs-", ""));
        if (node.type !== "text") continue;
        node.value.split("\n").forEach((part, i) => {
          if (i) all.push((line = []));
          if (part) line.push([part.length, scope]);
        });
      }
    }

    if (!language) return [];
    walk(lowlight.highlight(language, lines.join("\n")).children, "");
    return all;
  },

  /** Returns HTML that has not been sanitised. */
  markdown({ source }: { source: string }): string {
    const withoutFrontMatter = source.replace(/^---\r?\n(\w[^]*?\n)---\r?\n/, "````yaml\n$1````\n");
    return marked.parse(withoutFrontMatter, { async: false });
  },
};

onmessage = ({ data }: MessageEvent<Request>) => {
  postMessage(data.kind === "colour" ? jobs.colour(data.job) : jobs.markdown(data.job));
};
postMessage("ready");
