// Builds the page's elements. Text is only ever text.
export const byId = (id) => document.getElementById(id);

const SVG_SPACE = "http://www.w3.org/2000/svg";

/** @type {<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, properties?: object, ...children: any[]) => HTMLElementTagNameMap[Tag]} */
export const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
};

export function makeSvg(tag, attributes) {
  const element = document.createElementNS(SVG_SPACE, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** A line drawing ("symbol") or a status ("icon"), by its name in the page. */
export function picture(kind, name) {
  const svg = makeSvg("svg", { class: kind, "aria-hidden": "true" });
  svg.append(makeSvg("use", { href: `#${kind}-${name}` }));
  return svg;
}

export const button = (properties, ...children) => make("button", { type: "button", ...properties }, ...children);

export function showText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
  byId(id).hidden = !text;
}

const drawnFrom = new WeakMap();

/** Fill an element anew only if its data has changed, so that what is under the pointer stays there. */
export function redraw(element, data, children) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(element) === key) return;
  drawnFrom.set(element, key);
  element.replaceChildren(...children().filter(Boolean));
}
