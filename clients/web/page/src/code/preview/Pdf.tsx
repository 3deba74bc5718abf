/** A PDF's pages as pictures, each drawn when it comes into view. None of its scripts, forms or links is live. */
import type { PDFDocumentLoadingTask, PDFDocumentProxy } from "pdfjs-dist";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { Pending, useLoaded } from "../../ui/loading";
import type { FileProps } from "../data/checkout";

const PAGES_MAX = 2000;
const PIXELS_MAX = 8e6;

async function draw(pdf: PDFDocumentProxy, number: number, canvas: HTMLCanvasElement): Promise<void> {
  const page = await pdf.getPage(number);
  const { width, height } = page.getViewport({ scale: 1 });
  const scale = Math.min((canvas.clientWidth * Math.max(devicePixelRatio, 1.5)) / width, Math.sqrt(PIXELS_MAX / width / height));
  const viewport = page.getViewport({ scale });
  [canvas.width, canvas.height, canvas.style.aspectRatio] = [viewport.width, viewport.height, `${width / height}`];
  await page.render({ canvasContext: canvas.getContext("2d")!, viewport }).promise;
}

function Page({ pdf, number }: { pdf: PDFDocumentProxy; number: number }): JSX.Element {
  const element = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    const canvas = element.current!;
    let work = Promise.resolve();
    const observer = new IntersectionObserver((entries) => {
      const isSeen = entries.at(-1)?.isIntersecting;
      work = work.then(() => (isSeen ? draw(pdf, number, canvas) : void (canvas.width = 1))).catch(() => undefined);
    });
    observer.observe(canvas);
    return () => observer.disconnect();
  }, [pdf]);
  return <canvas ref={element} role="img" aria-label={`Page ${number} of ${pdf.numPages}`} />;
}

export function Pdf({ content }: FileProps): JSX.Element {
  const task = useRef<PDFDocumentLoadingTask | undefined>(undefined);
  useEffect(() => () => void task.current?.destroy(), []);
  const loaded = useLoaded(async (signal) => {
    const { getDocument, GlobalWorkerOptions } = await import("pdfjs-dist/legacy/build/pdf.mjs");
    await task.current?.destroy();
    signal.throwIfAborted();
    GlobalWorkerOptions.workerSrc = "/pdf.worker.js";
    return (task.current = getDocument({ data: content.bytes.slice(), isEvalSupported: false })).promise;
  }, [content]);

  const pdf = loaded.value;
  if (!pdf) return <Pending {...loaded} />;
  return (
    <div class="pdf" role="region" aria-label="Pages" tabIndex={0}>
      {Array.from({ length: Math.min(pdf.numPages, PAGES_MAX) }, (_, i) => <Page key={i} pdf={pdf} number={i + 1} />)}
    </div>
  );
}
