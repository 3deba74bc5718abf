/** The root of the page: the login form, or the view that fits the device. */
import { Loader, WifiOff } from "lucide-preact";
import type { JSX } from "preact";
import { isPaletteOpen } from "../commands/commands";
import { Palette } from "../commands/Palette";
import { isPhone } from "../lib/device";
import { currentHost, hostsAreKnown, localHost } from "../state/hosts";
import { EmptyState } from "../ui/EmptyState";
import { FormDialogs } from "../ui/FormDialog";
import { Menus } from "../ui/Menu";
import { Toasts } from "../ui/Toast";
import { loginRequired } from "../wire/login";
import { DesktopView } from "./DesktopView";
import { LogIn } from "./LogIn";
import { PhoneView } from "./PhoneView";
import "./app.css";

export function App(): JSX.Element {
  const View = isPhone.value ? PhoneView : DesktopView;
  if (loginRequired.value) return <LogIn {...loginRequired.value} />;
  if (!hostsAreKnown.value) {
    const isDown = localHost.padi.health.value.state === "down";
    return <EmptyState icon={isDown ? WifiOff : Loader} busy={!isDown} title={isDown ? "kolu web is out of reach" : "Connecting"} />;
  }
  return (
    <>
      <View host={currentHost.value} />
      {isPaletteOpen.value && <Palette />}
      <FormDialogs />
      <Menus />
      <Toasts />
    </>
  );
}
