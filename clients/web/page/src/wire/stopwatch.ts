/**
 * Tells the whole milliseconds since it was made, and never too few: performance.now() stands still
 * while the device sleeps, and the date can be set back.
 */
export function stopwatch(): () => number {
  const [steady, date] = [performance.now(), Date.now()];
  return () => Math.ceil(Math.max(performance.now() - steady, Date.now() - date));
}
