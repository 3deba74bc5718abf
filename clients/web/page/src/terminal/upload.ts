/** Files that are dropped or pasted go to the terminal's host, and their paths are typed. */
import { VERB_CHUNK_MAX, VERB_UPLOAD_MAX } from "kolu:verbs";
import type { Host } from "../state/host";
import { toast, toastOnError } from "../ui/Toast";
import { newToken } from "../wire/retry";
import type { Emulator } from "./emulator";

async function upload(host: Host, file: File): Promise<string> {
  if (file.size > VERB_UPLOAD_MAX) throw new Error("It is larger than 256 MiB.");
  // Keep the end of the name, which has the extension. Fifty characters fit any file system.
  const args = { name: Array.from(file.name).slice(-50).join("").trim() || "file", size: file.size, token: newToken() };
  let dismiss = (): void => undefined;
  try {
    for (let offset = 0; ; ) {
      const data = new Uint8Array(await file.slice(offset, offset + VERB_CHUNK_MAX).arrayBuffer());
      const { path } = await host.call("fs_upload", { ...args, offset, data });
      if ((offset += VERB_CHUNK_MAX) >= file.size) return path;
      const share = Math.floor((100 * offset) / file.size);
      dismiss = toast(`Copying ${file.name} to ${host.label}: ${share}%`, { key: `${args.token}`, sticky: true });
    }
  } finally {
    dismiss();
  }
}

const quoted = (path: string): string => (/^[\p{L}\p{N}_./-]+$/u.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

async function sendFiles(host: Host, emulator: Emulator, files: File[]): Promise<void> {
  for (const file of files) {
    const path = await toastOnError(`Could not copy ${file.name} to ${host.label}`, upload(host, file));
    if (path && emulator.abortSignal.aborted) toast(`${file.name} is on ${host.label}`, { detail: path, sticky: true });
    else if (path) emulator.paste(`${quoted(path)} `);
  }
}

export function handlePasteAndDrop(host: Host, emulator: Emulator, element: HTMLElement): void {
  const handle = (event: Event, data: DataTransfer | null): void => {
    const text = data?.getData("text/plain");
    event.preventDefault();
    event.stopPropagation();
    emulator.xterm.focus();
    // Paste text from an office program, which adds a picture of it. Upload from a file manager, which adds the file's
    // name.
    const isText = text && event.type === "paste" && data?.types.includes("text/html");
    if (data?.files.length && !isText) void sendFiles(host, emulator, [...data.files]);
    else if (text) emulator.paste(text);
  };
  const options = { capture: true, signal: emulator.abortSignal };
  element.addEventListener("paste", (event) => handle(event, event.clipboardData), options);
  element.addEventListener("drop", (event) => handle(event, event.dataTransfer), options);
}

export function pickFiles(host: Host, emulator: Emulator): void {
  const picker = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  picker.onchange = () => sendFiles(host, emulator, [...(picker.files ?? [])]);
  picker.click();
}

// A file that is dropped beside a terminal would replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
