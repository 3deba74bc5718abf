// What the page asks of its worker.

/** A line's colours: a length and a scope of highlight.js in turn; "" is plain. */
export type Spans = [length: number, scope: string][];

export interface Jobs {
  /** `name` is a file's, or a language's. The result is empty for an unknown language. */
  colour(job: { name: string; lines: string[] }): Spans[];
  /** Returns HTML that is not yet safe. */
  markdown(job: { source: string }): string;
}

export type Request = { [Kind in keyof Jobs]: { kind: Kind; job: Parameters<Jobs[Kind]>[0] } }[keyof Jobs];
