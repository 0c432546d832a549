// Shows what is wrong at the field that is to blame. Nothing that was typed is touched.
import { byId, on } from "./page.js";

const usable = (form) => [...form.elements].filter((control) => control.name && !control.matches(":disabled") && !("switch" in control.dataset));

function mark(control, text) {
  byId(`${control.id}-problem`).textContent = text;
  if (text) control.setAttribute("aria-invalid", "true");
  else control.removeAttribute("aria-invalid");
}

function lead(control) {
  control.closest("details")?.setAttribute("open", "");
  control.focus({ preventScroll: true });
  control.scrollIntoView({ block: "center" });
}

export function say(form, text, tone = "failed") {
  Object.assign(form.querySelector(".outcome"), { textContent: text, className: `outcome ${tone}` });
}

// Clears the last attempt's problems, and tells whether the browser finds any itself.
export function looksRight(form) {
  say(form, "");
  for (const control of form.querySelectorAll("[aria-invalid]")) mark(control, "");
  const wrong = usable(form).filter((control) => !control.checkValidity());
  for (const control of wrong) mark(control, control.validationMessage);
  if (wrong.length) lead(wrong[0]);
  return !wrong.length;
}

export function blame(form, { message, field }) {
  // A message often opens with its field's name in the API, which is not the label that the person sees.
  const [opening, named] = message.match(/^([a-z_][a-z_.]*)(?::? )/) ?? [];
  const controls = usable(form).filter(({ id }) => byId(`${id}-problem`));
  const spoken = controls.find(({ name }) => name === named);
  const control = spoken ?? controls.find(({ name }) => name === field);
  if (!control) return say(form, message);
  const rest = spoken && message.slice(opening.length);
  mark(control, !spoken ? message : opening.includes(":") ? rest[0].toUpperCase() + rest.slice(1) : `It ${rest}`);
  lead(control);
}

on("input", "[aria-invalid]", (control) => mark(control, ""));
