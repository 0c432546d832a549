// What helps to work a control though nobody can read it on the page. No check ever rests on it.

// Only these words are taken from an icon's markup, so neither styling noise nor a user's data can get into its hint.
const ICON_WORDS = new Set(`
  account add alert archive arrow attach attachment back backward bag bars basket bell bin bold bookmark calendar call camera
  cancel caret cart chat check chevron clear clock close cog collapse collapsible color comment copy cross decrease decrement
  delete dislike dismiss dots download edit ellipsis envelope expand expandable eye favorite favourite filter flag folder
  forward fullscreen gear hamburger heart help home increase increment info italic like link location lock login logout mail
  map menu message mic microphone minus more mute next notification notifications pause pen pencil person phone pin play plus
  prev previous print profile redo refresh reload remove reply repost retweet save search send settings share shuffle sort
  star stop thumb thumbs times trash triangle underline undo unlock upload user volume xmark zoom`.trim().split(/\s+/));
const DIRECTIONS = new Set(["up", "down", "left", "right"]);
// In any other name, such as "pull-right", a direction is about layout.
const POINTS = /arrow|chevron|caret|angle|thumb|spin|step|icon|\.(png|svg|gif|webp)/i;
const MAX_ICON_PARTS = 4;
const MAX_ICON_WORDS = 3;
const MAX_OPTIONS_IN_HINT = 20;
const TYPED_AS = {
  date: "2026-12-31", time: "23:59", month: "2026-12", week: "2026-W52", "datetime-local": "2026-12-31T23:59", color: "#ff8800",
};

function markupNames(element) {
  const style = getComputedStyle(element);
  const addresses = [style.content, style.backgroundImage, style.maskImage].map((drawn) => /^url\("(.*?)"/.exec(drawn)?.[1]);
  if (element.matches("img,use,input")) addresses.push(...["src", "href", "xlink:href"].map((name) => element.getAttribute(name)));
  const files = addresses.filter((address) => address && !address.startsWith("data:")).map((address) => address.split("?")[0].split("/").at(-1));
  return [...element.classList, element.getAttribute("data-icon") ?? "", ...files];
}

function iconHint(element) {
  const parts = [element, ...Array.prototype.slice.call(element.querySelectorAll("*"), 0, MAX_ICON_PARTS - 1)];
  const words = parts.flatMap(markupNames).flatMap((name) => {
    const all = name.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase().split(/[^a-z]+/);
    return all.filter((word) => ICON_WORDS.has(word) || (DIRECTIONS.has(word) && POINTS.test(name)));
  });
  return words.length ? `icon, perhaps: ${[...new Set(words)].slice(0, MAX_ICON_WORDS).join(" ")}` : "";
}

function optionsHint(select) {
  const labels = [...(select.options ?? [])].filter((option) => !option.hidden).map((option) => option.label);
  const listed = labels.slice(0, MAX_OPTIONS_IN_HINT).join(", ") + (labels.length > MAX_OPTIONS_IN_HINT ? ", …" : "");
  return labels.length ? `options: ${listed}` : "";
}

function rangeHint(slider) {
  const native = slider.type === "range";
  const limit = (name, usual) => parseFloat(slider.getAttribute(native ? name : `aria-value${name}`) ?? (native ? usual : ""));
  const [min, max, step] = [limit("min", "0"), limit("max", "100"), limit("step", "1")];
  return Number.isNaN(min + max) ? "" : `from ${min} to ${max}${step ? `, step ${step}` : ""}`;
}

function hintOf(element, role, named) {
  if (element.type === "file") return "takes a file";
  if (role === "field" && !element.readOnly && element.matches("[role=combobox],[aria-autocomplete],[list]")) return "suggests options";
  if (role === "field" && element.matches("[type=search],[role=searchbox]")) return "for searching";
  if (role === "button" && !named && isDragHandle(getComputedStyle(element))) return "drag handle";
  if (role === "field") return element.readOnly ? "read-only" : TYPED_AS[element.type] ? `typed like ${TYPED_AS[element.type]}` : "";
  if (role === "select") return [element.multiple ? "takes several" : "", optionsHint(element)].filter(Boolean).join("; ");
  if (role === "slider") return rangeHint(element);
  return !named && (role === "button" || role === "link") ? iconHint(element) : "";
}

const isDragHandle = (style) => /^(grab|move|ns-resize|all-scroll)$/.test(style.cursor);

// Slider libraries older than ARIA say what they are only in the class of their handle.
const HANDLE = /(slider|range)[-_]*(handle|thumb|knob)/i;
const isSlider = (element) => [element, ...element.children].some((part) => HANDLE.test(part.getAttribute("class")));

// The fields of a ControlMarkup: see protocol/screen_source.py.
function controlMarkup(node) {
  const around = ancestorsOf(node).filter((box) => box.nodeType === Node.ELEMENT_NODE);
  const link = around.find((box) => box.matches("a[href],area[href]"));
  const control = around.find((box) => box.matches("button,input,select,textarea"));
  const form = control?.form ?? around.find((box) => box.localName === "form");
  const submits = (box) => box.form === form && (box.type === "submit" || box.type === "image");
  const presses = form && (control && submits(control) ? control : [...form.getRootNode().querySelectorAll("button,input")].find(submits));
  return {
    link: link ? (URL.parse(link.getAttribute("href"), link.baseURI)?.href ?? "") : "",
    input_type: control?.inputMode || control?.type || "",
    max_length: control?.maxLength >= 0 ? control.maxLength : null,
    options: [...(control?.options ?? [])].filter((option) => !option.disabled && !option.hidden).slice(0, MAX_OPTIONS_IN_HINT).map((option) => option.label),
    form: form ? `form ${[...form.getRootNode().querySelectorAll("form")].indexOf(form)}` : "",
    submits: Boolean(control) && presses === control,
    form_words: form ? collapseSpaces(`${presses?.getAttribute("formaction") ?? form.getAttribute("action") ?? ""} ${presses?.textContent || presses?.value || ""}`) : "",
  };
}
