/** The page's entry point. */
import "./ui/base.css";
import { effect } from "@preact/signals";
import { render } from "preact";
import { App } from "./app/App";
import { handleShortcut } from "./commands/commands";
import { markViewedAsSeen } from "./notify/mark-seen";
import { startNotifying } from "./notify/notifications";
import { followSoftKeyboard } from "./phone/viewport";
import { theme } from "./state/preferences";

effect(() => {
  const root = document.documentElement;
  root.dataset.theme = theme.value;
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", getComputedStyle(root).getPropertyValue("--surface"));
});
addEventListener("keydown", handleShortcut, { capture: true });
followSoftKeyboard();
markViewedAsSeen();
startNotifying();
render(<App />, document.getElementById("app")!);
