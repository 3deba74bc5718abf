/** The grammars for syntax colouring, and the choice of one by a file's name or #! line. */
import cmake from "highlight.js/lib/languages/cmake";
import dart from "highlight.js/lib/languages/dart";
import dockerfile from "highlight.js/lib/languages/dockerfile";
import elixir from "highlight.js/lib/languages/elixir";
import haskell from "highlight.js/lib/languages/haskell";
import nix from "highlight.js/lib/languages/nix";
import ocaml from "highlight.js/lib/languages/ocaml";
import protobuf from "highlight.js/lib/languages/protobuf";
import scala from "highlight.js/lib/languages/scala";
import { common, createLowlight } from "lowlight";
import { baseName, extensionOf } from "../../lib/paths";

export const lowlight = createLowlight({ ...common, cmake, dart, dockerfile, elixir, haskell, nix, ocaml, protobuf, scala });

lowlight.registerAlias({
  bash: ["bashrc", "zshrc", "zshenv", "profile", "envrc", "fish"],
  cmake: ["cmakelists.txt"],
  dockerfile: ["containerfile"],
  ini: ["cfg", "conf", "service", "socket", "timer", "editorconfig", "cargo.lock"],
  json: ["jsonl", "json5", "webmanifest", "ipynb", "flake.lock"],
  makefile: ["gnumakefile"],
  python: ["pyi"],
  ruby: ["gemfile", "rakefile"],
  xml: ["htm", "vue", "svelte"],
});

export function languageOf(path: string, firstLine: string): string | undefined {
  const interpreter = /^#! ?\S*\/(?:env (?:-S )?)?([a-z]+)[\d.]*(?:\s|$)/.exec(firstLine.slice(0, 200));
  const name = baseName(path).toLowerCase();

  return [name, extensionOf(path), interpreter?.[1]?.replace("node", "js")].find(
    (candidate) => candidate && lowlight.registered(candidate),
  );
}
