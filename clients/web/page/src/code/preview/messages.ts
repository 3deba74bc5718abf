// What the app and preview.html say to each other, over a channel of their own.

export type Showing =
  | { kind: "svg"; address: string; dark: boolean }
  | { kind: "html"; path: string; html: string; scripts: boolean; scrollY: number };

/** The app believes none of it: a document's scripts may be speaking. */
export type FromFrame =
  | { kind: "need"; path: string }
  | { kind: "shown"; missing: number; hasScripts: boolean }
  | { kind: "scrolled"; scrollY: number }
  | { kind: "open"; path: string };

/** The answer to `need`: a data: URL. */
export interface Supplied {
  path: string;
  address: string | undefined;
}
