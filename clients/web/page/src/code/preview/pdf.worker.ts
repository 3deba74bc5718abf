// pdf.js parses in a worker of its own.
import "pdfjs-dist/legacy/build/pdf.worker.mjs";
