import type { JSX } from "preact";
import { Pending, useLoaded } from "../../ui/loading";
import { mediaTypeOf } from "../data/kinds";
import { dataUrl } from "../data/reader";
import { sizeText } from "../data/text";
import type { Shown } from "../FileView";

export function Picture({ place: { path }, content }: Shown): JSX.Element {
  const loaded = useLoaded(async () => {
    const image = Object.assign(new Image(), { src: await dataUrl(content.bytes, mediaTypeOf(path) ?? "") });
    await image.decode();
    return image;
  }, [content]);
  const image = loaded.value;
  if (!image) return <Pending {...loaded} />;
  return (
    <figure class="picture">
      <img src={image.src} alt={path} />
      <figcaption class="muted">{image.naturalWidth} × {image.naturalHeight}, {sizeText(content.size)}</figcaption>
    </figure>
  );
}
