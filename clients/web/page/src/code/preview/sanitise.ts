// From what Markdown may hold, which is any HTML, to elements that can only be read.
import DOMPurify from "dompurify";

const TAGS = `a abbr b blockquote br caption center code dd del details div dl dt em figcaption figure h1 h2 h3 h4 h5 h6
  hr i img ins kbd li mark ol p pre q s samp small span strong sub summary sup table tbody td tfoot th thead tr tt u ul var`;
const ATTRIBUTES = "align alt class colspan height href id name open rowspan src start title width";

/** Nothing in it loads or leads anywhere: addresses and names are left in `data-` attributes for the caller. */
export function sanitise(html: string): DocumentFragment {
  // It still belongs to a document without a window, in which no image is fetched.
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
