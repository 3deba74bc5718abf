/** A soft keyboard covers the page's bottom and tells only the visual viewport. The app shrinks to what is left. */
export function followSoftKeyboard(): void {
  const seen = visualViewport;
  const follow = (): void => {
    const { style } = document.documentElement;
    // Pinching shrinks it too, and must change no terminal's size.
    const isCovered = seen !== null && seen.scale < 1.01 && seen.height < innerHeight - 1;
    style.setProperty("--app-height", isCovered ? `${seen.height}px` : null);
    style.setProperty("--app-top", isCovered ? `${seen.offsetTop}px` : null);
  };
  seen?.addEventListener("resize", follow);
  seen?.addEventListener("scroll", follow);
}
