import "./ui/base.css";
import { effect } from "@preact/signals";
import { render } from "preact";
import { startNotifying } from "./notify/notifications";
import { followSoftKeyboard } from "./phone/viewport";
import { App } from "./shell/App";
import { takeShortcut } from "./shell/commands";
import { theme } from "./state/preferences";
import { markWhatIsSeen } from "./state/seen";

effect(() => {
  const root = document.documentElement;
  root.dataset.theme = theme.value;
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", getComputedStyle(root).getPropertyValue("--surface"));
});
addEventListener("keydown", takeShortcut, { capture: true });
followSoftKeyboard();
markWhatIsSeen();
startNotifying();
render(<App />, document.getElementById("app")!);
