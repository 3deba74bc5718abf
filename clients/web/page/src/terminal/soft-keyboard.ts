/** Input from a soft keyboard. Such a keyboard edits the text field instead of pressing keys: it composes words, and
 * reopens and corrects earlier ones. xterm.js sends some of that text twice. So on touch devices it does not get those
 * events, and this class sends the difference that each edit makes to the field. */
import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import { encodeKey, type Key } from "./soft-key-encoding";

const IME_KEY_CODE = 229;
const DELETE = "\x7f";

/** What must be typed to turn one text into another, with the cursor at the end of both. */
function editBetween(before: string, after: string): { erased: number; added: string } {
  const old = Array.from(before);
  const now = Array.from(after);
  let same = 0;
  while (same < old.length && old[same] === now[same]) same++;
  return { erased: old.length - same, added: now.slice(same).join("") };
}

export class SoftInput {
  /** The sticky Ctrl: held for the next key, from the key bar or the keyboard. */
  readonly control = signal(false);
  /** What is being composed, and has not been sent. */
  readonly draft = signal("");
  /** The field's text as of the last send. */
  private sent = "";
  private composing = false;

  constructor(
    private readonly xterm: Terminal,
    private readonly field: HTMLTextAreaElement,
    private readonly paste: (text: string) => void,
  ) {}

  /** Listens on an ancestor of the field, ahead of xterm.js, until the signal aborts. */
  listen(parent: HTMLElement, abortSignal: AbortSignal): void {
    const options = { capture: true, signal: abortSignal };
    const intercept = <K extends keyof HTMLElementEventMap>(type: K, handle?: (event: HTMLElementEventMap[K]) => void) => {
      parent.addEventListener(
        type,
        (event) => {
          if (event.target !== this.field) return;
          event.stopPropagation();
          handle?.(event);
        },
        options,
      );
    };
    this.field.autocomplete = "off";
    parent.addEventListener("keydown", (event) => this.onKeyDown(event), options);
    parent.addEventListener("blur", () => this.flush(), options);
    parent.addEventListener("paste", () => this.flush(), options);
    intercept("keypress");
    intercept("compositionupdate");
    intercept("beforeinput", (event) => this.onBeforeInput(event));
    intercept("input", () => this.onInput());
    intercept("compositionstart", () => {
      if (!this.composing) this.sent = this.field.value;
      this.composing = true;
    });
    intercept("compositionend", () => {
      if (!this.composing) return;
      this.composing = false;
      this.sendEdit();
    });
  }

  /** Sends a key, after any text that was being composed. */
  press(key: Key): void {
    this.flush();
    this.send(key);
  }

  /** Sends what is being composed, and empties the field, which may no longer match the terminal's line. */
  flush(): void {
    if (this.composing) {
      this.composing = false;
      this.sendEdit();
    }
    this.clearField();
  }

  private clearField(): void {
    this.field.value = this.sent = "";
  }

  private send(key: Key): void {
    const modes = { control: this.control.value, applicationCursor: this.xterm.modes.applicationCursorKeysMode };
    this.control.value = false;
    this.xterm.input(encodeKey(key, modes));
  }

  private onKeyDown(event: KeyboardEvent): void {
    if (event.target !== this.field) return;
    if (event.keyCode === IME_KEY_CODE) {
      event.stopPropagation();
      return;
    }
    const modified = event.ctrlKey || event.altKey || event.metaKey;
    if (Array.from(event.key).length === 1 && !modified) {
      event.stopPropagation(); // The character then goes into the field, where a later correction can find it.
    } else if (!["Shift", "Control", "Alt", "Meta", "CapsLock", "Dead", "Unidentified"].includes(event.key)) {
      this.flush();
      this.control.value = false;
    }
  }

  private onBeforeInput(event: InputEvent): void {
    if (this.composing) return;
    this.sent = this.field.value;
    // With nothing to delete there is no input event, but the terminal's line may go further back.
    if (event.inputType === "deleteContentBackward" && !this.sent) this.send({ kind: "text", text: DELETE });
  }

  private onInput(): void {
    if (!this.composing) this.sendEdit();
    else if (this.control.value) this.flush();
    else this.draft.value = editBetween(this.sent, this.field.value).added;
  }

  private sendEdit(): void {
    const { erased, added } = editBetween(this.sent, this.field.value);
    const invalidatesField = this.control.value || added.includes("\n");
    this.sent = this.field.value;
    this.draft.value = "";
    if (erased) this.xterm.input(DELETE.repeat(erased));
    // Several lines come from the keyboard's own clipboard. Paste them, so that they are not run one by one.
    if (added.length > 1 && added.includes("\n")) this.paste(added);
    else if (added) this.send({ kind: "text", text: added.replace("\n", "\r").replaceAll("\u00a0", " ") });
    if (invalidatesField) this.clearField();
  }
}
