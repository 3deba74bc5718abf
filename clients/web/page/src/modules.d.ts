/** The types of imports that only the build can resolve. */
declare module "*.css";

/** What kaval/vt/gen/unicode_gen.c writes: the class of each code point from `first` to the next range. */
declare module "kolu:unicode-table" {
  const table: { ranges: [first: number, value: number][] };
  export default table;
}
