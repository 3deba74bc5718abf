/** A soft keyboard covers the page's bottom, and changes only the visual viewport. Shrink the app to that viewport. */
export function followSoftKeyboard(): void {
  const viewport = visualViewport;
  const follow = (): void => {
    const { style } = document.documentElement;
    // Pinch zoom shrinks the viewport too, but must not resize any terminal.
    const isCovered = viewport !== null && viewport.scale < 1.01 && viewport.height < innerHeight - 1;
    style.setProperty("--app-height", isCovered ? `${viewport.height}px` : null);
    style.setProperty("--app-top", isCovered ? `${viewport.offsetTop}px` : null);
  };
  viewport?.addEventListener("resize", follow);
  viewport?.addEventListener("scroll", follow);
}
