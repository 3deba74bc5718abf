/** The system's clipboard, which a browser may refuse unless a person has just clicked. */
import { textOfBase64 } from "../lib/text";
import { toast } from "../ui/Toast";

export function offerCopy(text: string): void {
  toast("Text is ready to be copied", {
    key: "copy",
    detail: text.slice(0, 120),
    action: { label: "Copy", run: () => copy(text) },
  });
}

export async function copy(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    offerCopy(text);
  }
}

/** The text of an OSC 52, which is `TARGETS;BASE64`. */
export function textOfOsc52(data: string): string | undefined {
  try {
    return textOfBase64(data.slice(data.indexOf(";") + 1)) || undefined;
  } catch {
    return undefined;
  }
}

export async function readClipboard(): Promise<string | undefined> {
  try {
    return await navigator.clipboard.readText();
  } catch {
    toast("The browser does not let kolu read the clipboard", { tone: "warning", detail: "Paste with the keyboard." });
    return undefined;
  }
}
