/** A preview of an image file, with its dimensions and size. */
import type { JSX } from "preact";
import { formatSize } from "../../lib/text";
import { Pending, useLoaded } from "../../ui/loading";
import { dataUrl, type FileProps } from "../data/checkout";
import { mediaTypeOf } from "../data/media-types";

export function ImagePreview({ place: { path }, content }: FileProps): JSX.Element {
  const loaded = useLoaded(async () => {
    const image = Object.assign(new Image(), { src: await dataUrl(content, mediaTypeOf(path) ?? "") });
    await image.decode();
    return image;
  }, [content]);
  const image = loaded.value;
  if (!image) return <Pending {...loaded} />;
  return (
    <figure class="picture">
      <img src={image.src} alt={path} />
      <figcaption class="muted">{image.naturalWidth} × {image.naturalHeight}, {formatSize(content.size)}</figcaption>
    </figure>
  );
}
