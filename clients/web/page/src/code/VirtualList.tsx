/** A scrolling list of rows of equal height, which renders only the rows in view. */
import type { ComponentProps, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const OVERSCAN_ROWS = 12;

type Props = Omit<ComponentProps<"div">, "ref" | "class"> & {
  class: string;
  count: number;
  rowHeight: number;
  /** The width of the widest row, as a CSS length. */
  width?: string;
  /** The row to scroll into view, each time this is a new object. */
  target?: { index: number };
  row: (index: number) => JSX.Element;
};

export function VirtualList({ class: more, count, rowHeight, width, target, row, ...rest }: Props): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    const list = element.current!;
    const y = (target?.index ?? -1) * rowHeight;
    if (y >= 0 && (y < list.scrollTop || y + rowHeight > list.scrollTop + list.clientHeight)) list.scrollTop = y - list.clientHeight / 3;
  }, [target]);
  useLayoutEffect(() => setTop(Math.floor(element.current!.scrollTop / rowHeight)), [target, count]);

  const first = Math.max(0, Math.min(top, count) - OVERSCAN_ROWS);
  const end = Math.min(count, top + Math.ceil(innerHeight / rowHeight) + OVERSCAN_ROWS);
  return (
    <div ref={element} class={`rows ${more}`} tabIndex={0} onScroll={(event) => setTop(Math.floor(event.currentTarget.scrollTop / rowHeight))} {...rest}>
      <div role="presentation" style={{ height: `${count * rowHeight}px`, paddingTop: `${first * rowHeight}px`, width, "--row": `${rowHeight}px` }}>
        {Array.from({ length: end - first }, (_, i) => row(first + i))}
      </div>
    </div>
  );
}
