// What kind of control an element is, what it is called and what it holds.

const ARIA_ROLES = {
  button: "button", link: "link", textbox: "field", searchbox: "field", checkbox: "checkbox", radio: "radio",
  switch: "switch", combobox: "select", option: "option", tab: "tab", slider: "slider", spinbutton: "field",
  menuitem: "button", menuitemcheckbox: "checkbox", menuitemradio: "radio", treeitem: "button",
};
const INPUT_ROLES = {
  button: "button", submit: "button", reset: "button", image: "button", file: "button",
  checkbox: "checkbox", radio: "radio", range: "slider",
};
const THUMB_SIZE = 16;
const CHECKABLE = new Set(["checkbox", "radio", "switch"]);

function roleOf(element) {
  const declared = ARIA_ROLES[element.getAttribute("role")];
  switch (element.localName) {
    case "input":
      return element.type === "checkbox" && declared ? declared : (INPUT_ROLES[element.type] ?? "field");
    case "textarea":
      return "field";
    case "select":
      return "select";
    case "button":
    case "summary":
      return declared ?? "button";
    case "a":
      return declared ?? (element.hasAttribute("href") ? "link" : null);
  }
  const takesText = (element.isContentEditable && !element.parentElement?.isContentEditable) || codeInputOf(element);
  return takesText ? "field" : (declared ?? null);
}

const hasTapListener = (element) => tapListeners.has(element) || element.matches("[onclick],[onmousedown],[onpointerdown]");

// No role says so, but it looks or behaves like a control.
function looksClickable(element, showsHand) {
  if (element.localName === "label" && element.control) return false;
  return showsHand || hasTapListener(element);
}

// A tab or a menu item that holds only a link is one control, which is touched on that link.
const isOnlyLinkOf = (control, link) =>
  control?.element.matches("[role=tab],[role=menuitem]") && collapseSpaces(control.element.textContent) === collapseSpaces(link.textContent) &&
  control.element.querySelectorAll("a").length === 1 && !link.matches("[aria-current],[aria-selected],[aria-disabled],[aria-label]");

const hasListener = (drawing) => [...drawing.querySelectorAll("*")].some(hasTapListener);

// An icon inside a control that takes a tap of its own, as the cross of a chip does.
function isIconButtonIn(control, element, box) {
  if (!hasTapListener(element) || control.role === "field" || width(box) * 2 > width(control.box)) return false;
  return !/[\p{L}\p{N}]{2}/u.test(element.textContent) && !element.querySelector("input,slot") && /\S/.test(control.element.textContent);
}

const ID_ATTRIBUTES = ["data-testid", "data-test-id", "data-test", "data-cy", "id"];

function idOf(element) {
  if (element.hasAttributes()) for (const name of ID_ATTRIBUTES) if (element.hasAttribute(name)) return element.getAttribute(name);
  return "";
}

const otherIds = (element) => ["id", "aria-label", "name", "title", "for"].map((name) => element.getAttribute(name)).filter(Boolean);
// The CSS selectors of a Maestro flow. Only an element that matches one carries them.
const trackedCss = new Set();
const cssOf = (element) => (trackedCss.size ? [...trackedCss].filter((selector) => element.matches(selector)) : []);
const identity = (element) => ({
  id: idOf(element), domId: element.getAttribute("id") ?? "", ids: otherIds(element), ...(trackedCss.size ? { css: cssOf(element) } : {}),
});

function labelElements(element) {
  const named = (element.getAttribute("aria-labelledby") ?? "").split(/\s+/).filter(Boolean);
  return [...(element.labels ?? []), ...named.map((id) => element.getRootNode().getElementById(id)).filter(Boolean), ...codeEditorParts(element).flatMap(labelElements)];
}

// A label often holds its field's error message, hidden until it is due.
function ownWords(node, control) {
  if (node === control || node.localName === "select") return "";
  if (node.nodeType !== Node.ELEMENT_NODE) return node.nodeType === Node.TEXT_NODE ? node.data : "";
  const showing = (part) => {
    const style = part instanceof Element && getComputedStyle(part);
    return !style || (style.display !== "none" && style.visibility === "visible" && Number(style.opacity) >= MIN_OPACITY);
  };
  return [...childrenOf(node)].filter(showing).map((part) => ownWords(part, control)).join("");
}

// The words of a <label> that is meant to be seen. They show only if that label is drawn.
function drawnLabel(control) {
  const label = control.labels?.[0];
  if (!label || area(rectOf(label)) <= SLIVER * SLIVER || rectOf(label)[2] < 0) return "";
  const words = collapseSpaces(ownWords(label, control));
  return words === control.getAttribute("placeholder") ? "" : words;
}

function descriptions(element) {
  const attributes = ["aria-label", "placeholder", "aria-placeholder", "alt", "title"];
  const own = attributes.map((name) => element.getAttribute(name));
  return [...own, ...codeEditorParts(element).flatMap(descriptions), generatedPlaceholder(element), element.localName === "svg" ? element.querySelector("title")?.textContent : ""];
}

// An icon button is named by the picture in it, by text for screen readers, or by a glyph that CSS draws.
function iconNames(element) {
  const pictures = [...element.querySelectorAll("img,svg,[aria-label],[title]")].flatMap(descriptions);
  const glyphs = ["::before", "::after"].map((part) => /^"([^\ue000-\uf8ff]+)"/.exec(getComputedStyle(element, part).content));
  return [...pictures, ...glyphs.map((found) => found?.[1])];
}

function heldValue(element, role) {
  if (element.localName === "select") return [...element.selectedOptions].map((option) => option.label).join(", ");
  if (role === "slider") return element.getAttribute("aria-valuetext") ?? element.getAttribute("aria-valuenow") ?? element.value;
  if (role !== "field") return null;
  if (codeInputOf(element)) return codeIn(element);
  const text = typeof element.value === "string" ? element.value : element.innerText.replace(/\n$/, "");
  return isPassword(element) ? "•".repeat([...text].length) : text;
}

const isMaskedText = (style) => style.getPropertyValue("-webkit-text-security") !== "none";
const isPassword = (element) => element.type === "password" || isMaskedText(getComputedStyle(element));

// A link cannot be disabled, so frameworks give it a class and let no touch reach it.
function isDisabled(element) {
  if (element.matches(":disabled") || element.closest("[aria-disabled=true]")) return true;
  const marked = (box) => box.hasAttribute("disabled") || /(^|[\s_-])disabled(\s|$)/i.test(box.getAttribute("class"));
  return getComputedStyle(element).pointerEvents === "none" && ancestorsOf(element).some(marked);
}

// Kits mark a refused value on the field, on its component, or with a class just around it.
function validityOf(field) {
  const around = [field, field.getRootNode().host, ...ancestorsOf(field).slice(1, 4)].filter(Boolean);
  const own = around.filter((box) => box === field || box.querySelectorAll("input,select,textarea").length <= 1);
  const marked = own.some((box) => box.ariaInvalid === "true" || /(^|[\s_-])(invalid|error)(\s|$)/i.test(box.getAttribute("class")));
  return {
    invalid: marked || (field.willValidate && !field.validity.valid) || false,
    required: Boolean(field.required) || field.ariaRequired === "true" || /\*\s*$/.test(field.labels?.[0]?.innerText ?? ""),
  };
}

function statesOf(element, role) {
  const says = (name) => element.getAttribute(name);
  const aria = says("aria-checked") ?? says("aria-pressed");
  const native = element instanceof HTMLInputElement && CHECKABLE.has(role);
  return {
    enabled: !isDisabled(element),
    checked: native ? element.checked : aria === null ? null : aria === "true",
    selected: says("aria-selected") === "true" || ![null, "false"].includes(says("aria-current")),
    password: role === "field" && isPassword(element),
    expanded: element.localName === "summary" ? element.parentElement.open : says("aria-expanded") === null ? null : says("aria-expanded") === "true",
    ...(role === "button" || role === "link" ? {} : validityOf(element)),
  };
}

// A tap anywhere else on a native slider would change its value.
function thumbRect(slider, box) {
  const [min, max] = [Number(slider.min || 0), Number(slider.max || 100)];
  const share = (slider.valueAsNumber - min) / (max - min) || 0;
  const along = getComputedStyle(slider).direction === "rtl" ? 1 - share : share;
  const left = box[0] + along * (width(box) - THUMB_SIZE);
  return width(box) > height(box) ? [left, box[1], left + THUMB_SIZE, box[3]] : box;
}

function isEditable(element) {
  return Boolean(element) && (element.isContentEditable || (element.matches("input,textarea") && roleOf(element) === "field"));
}

const SPINNER_SIZE = 96;

// With reduced motion, a skeleton stands still.
const isSkeleton = (element) =>
  /skeleton|shimmer|placeholder-(glow|wave)/i.test(`${element.localName} ${element.getAttribute("class")}`) &&
  !/\S/.test(element.textContent) && !element.querySelector("img,svg,input,canvas,video");

function spins(animation) {
  const { target } = animation.effect;
  const turns = animation.effect.getKeyframes().some((frame) => frame.rotate || /rotate/.test(frame.transform));
  const isBlankBar = target.clientWidth > SPINNER_SIZE / 2 && target.clientWidth > 3 * target.clientHeight && !target.hasChildNodes();
  const isPlaceholder = isBlankBar && target.clientHeight >= 8 && Boolean(target.previousElementSibling ?? target.nextElementSibling);
  return isPlaceholder || /spin|(?<!up|down)load|skeleton|shimmer/i.test(target.getAttribute("class")) || (turns && target.clientWidth <= SPINNER_SIZE);
}

// The elements that are sliding into place, those that are changing at all, and those that spin for ever.
function findAnimations(roots) {
  const found = { moving: new Set(), changing: new Set(), spinning: new Set(), targets: new Set() };
  for (const animation of roots.flatMap((root) => root.getAnimations())) {
    const { effect } = animation;
    if (animation.playState !== "running" || !effect?.target || animation.timeline !== document.timeline) continue;
    found.targets.add(effect.target);
    const { endTime } = effect.getComputedTiming();
    if (endTime === Infinity && spins(animation)) found.spinning.add(effect.target);
    if (!(endTime <= MAX_REACTION_MS)) continue;
    found.changing.add(effect.target);
    const changes = effect.pseudoElement ? [] : effect.getKeyframes().flatMap(Object.keys);
    if (changes.some((key) => /^(transform|translate|left|top|right|bottom|margin)/.test(key))) found.moving.add(effect.target);
  }
  return found;
}
