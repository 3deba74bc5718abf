// Grammars and Markdown run here, since a file can make either take minutes, and the terminals must not wait.
import type { RootContent } from "hast";
import { Marked } from "marked";
import type { Jobs, Request, Spans } from "./jobs";
import { languageOf, lowlight } from "./languages";

const marked = new Marked({ renderer: { checkbox: ({ checked }) => (checked ? "☑ " : "☐ ") } });

const jobs: Jobs = {
  colour({ name, lines }) {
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

  markdown({ source }) {
    const withoutFrontMatter = source.replace(/^---\r?\n(\w[^]*?\n)---\r?\n/, "````yaml\n$1````\n");
    return marked.parse(withoutFrontMatter, { async: false });
  },
};

onmessage = ({ data }: MessageEvent<Request>) => {
  postMessage(data.kind === "colour" ? jobs.colour(data.job) : jobs.markdown(data.job));
};
postMessage("ready");
