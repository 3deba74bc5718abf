import { Loader, WifiOff } from "lucide-preact";
import type { JSX } from "preact";
import { Phone } from "../phone/Phone";
import { isPhone } from "../state/device";
import { currentHost, hostsAreKnown, localHost } from "../state/hosts";
import { EmptyState } from "../ui/EmptyState";
import { Menus } from "../ui/Menu";
import { Questions } from "../ui/questions";
import { Toasts } from "../ui/Toast";
import { loginWanted } from "../wire/login";
import { isPaletteOpen } from "./commands";
import { Desk } from "./Desk";
import { LogIn } from "./LogIn";
import { Palette } from "./Palette";
import "./shell.css";

export function App(): JSX.Element {
  const View = isPhone.value ? Phone : Desk;
  if (loginWanted.value) return <LogIn {...loginWanted.value} />;
  if (!hostsAreKnown.value) {
    const isDown = localHost.link.health.value.state === "down";
    return <EmptyState icon={isDown ? WifiOff : Loader} busy={!isDown} title={isDown ? "kolu web is out of reach" : "Connecting"} />;
  }
  return (
    <>
      <View host={currentHost.value} />
      {isPaletteOpen.value && <Palette />}
      <Questions />
      <Menus />
      <Toasts />
    </>
  );
}
