/** Reduces the HTML from a Markdown file, which can be any HTML, to inert elements. */
import DOMPurify from "dompurify";

const TAGS = `a abbr b blockquote br caption center code dd del details div dl dt em figcaption figure h1 h2 h3 h4 h5 h6
  hr i img ins kbd li mark ol p pre q s samp small span strong sub summary sup table tbody td tfoot th thead tr tt u ul var`;
const ATTRIBUTES = "align alt class colspan height href id name open rowspan src start title width";

/** The result loads nothing and links nowhere: addresses and names are moved to `data-` attributes for the caller. */
export function sanitise(html: string): DocumentFragment {
  // The fragment belongs to a document without a window, so no image is fetched yet.
  const fragment = DOMPurify.sanitize(html, {
    ALLOWED_TAGS: TAGS.split(/\s+/),
    ALLOWED_ATTR: ATTRIBUTES.split(" "),
    ALLOW_ARIA_ATTR: false,
    ALLOW_DATA_ATTR: false,
    RETURN_DOM_FRAGMENT: true,
  }) ?? new DocumentFragment();

  for (const name of ["src", "href", "class", "id", "name"]) {
    for (const element of fragment.querySelectorAll(`[${name}]`)) {
      element.setAttribute(`data-${name}`, element.getAttribute(name) ?? "");
      element.removeAttribute(name);
    }
  }
  return fragment;
}
