// Text from a soft keyboard. These edit their field instead of pressing keys: they compose, reopen
// and correct earlier words. xterm.js sends some such text twice, so on touch devices its listeners
// are kept from those events, and the difference that each edit makes to the field is sent instead.
import { signal } from "@preact/signals";
import type { Terminal } from "@xterm/xterm";
import { editBetween, encodeKey, type Key } from "./keys";

const IME_KEY_CODE = 229;
const DELETE = "\x7f";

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
  listen(parent: HTMLElement, until: AbortSignal): void {
    const options = { capture: true, signal: until };
    const take = <K extends keyof HTMLElementEventMap>(type: K, handle?: (event: HTMLElementEventMap[K]) => void) => {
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
    parent.addEventListener("blur", () => this.settle(), options);
    parent.addEventListener("paste", () => this.settle(), options);
    take("keypress");
    take("compositionupdate");
    take("beforeinput", (event) => this.onBeforeInput(event));
    take("input", () => this.onInput());
    take("compositionstart", () => {
      if (!this.composing) this.sent = this.field.value;
      this.composing = true;
    });
    take("compositionend", () => {
      if (!this.composing) return;
      this.composing = false;
      this.sendEdit();
    });
  }

  /** Sends a key, after any text that was being composed. */
  press(key: Key): void {
    this.settle();
    this.send(key);
  }

  /** Sends what is being composed, and empties the field: the line may now be anything. */
  settle(): void {
    if (this.composing) {
      this.composing = false;
      this.sendEdit();
    }
    this.empty();
  }

  private empty(): void {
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
      event.stopPropagation(); // It reaches the field, where a later correction can find it.
    } else if (!["Shift", "Control", "Alt", "Meta", "CapsLock", "Dead", "Unidentified"].includes(event.key)) {
      this.settle();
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
    else if (this.control.value) this.settle();
    else this.draft.value = editBetween(this.sent, this.field.value).added;
  }

  private sendEdit(): void {
    const { erased, added } = editBetween(this.sent, this.field.value);
    const spoilsLine = this.control.value || added.includes("\n");
    this.sent = this.field.value;
    this.draft.value = "";
    if (erased) this.xterm.input(DELETE.repeat(erased));
    // A keyboard's own clipboard inserts text, and its lines must not be run one by one.
    if (added.length > 1 && added.includes("\n")) this.paste(added);
    else if (added) this.send({ kind: "text", text: added.replace("\n", "\r").replaceAll("\u00a0", " ") });
    if (spoilsLine) this.empty();
  }
}
