/** Icons are Lucide's, imported by name from "lucide-preact". They are sized by the text beside them. */
export type { LucideIcon as Icon } from "lucide-preact";
