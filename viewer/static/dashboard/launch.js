// The form for a new session.
import { ApiError, call } from "./api.js";
import { withBusyButton } from "./forms.js";
import { navigateTo } from "./live.js";
import { byId, on } from "./page.js";
import { showError, validate } from "./validation.js";
import { applySwitches } from "./widgets.js";

const MB = 2 ** 20;
const MAX_BYTES = { apk: 200 * MB, "journey-file": MB };
const PLAIN = ["url", "app", "platform", "profile", "task", "journey", "name", "build", "device", "mode"];
const NO_ADDRESS = { message: "Give the address of the page to test.", field: "url" };
let attempt = null; // The same while nothing is changed, so that trying again after a lost answer starts no twin.

function variablesOf(text) {
  const lines = text.split("\n").map((line) => line.trim()).filter((line) => line && !line.startsWith("#"));
  return lines.map((line, index) => {
    const [, name, value] = line.match(/^(?:export +)?(\w+) *= *(.*)$/) ?? [];
    if (!name) throw new ApiError({ message: `Variable ${index + 1} is not written as NAME=value.`, field: "env" });
    return [name, value.replace(/^(["'])(.*)\1$/, "$2")];
  });
}

function exploreOptions(typed, earlier) {
  const others = (earlier?.allow ?? []).filter((kind) => kind !== "forms");
  return {
    ...earlier,
    max_seconds: Number(typed.get("explore-seconds")) || null,
    always: typed.get("explore").split("\n").map((line) => line.trim()).filter(Boolean),
    allow: typed.has("explore-forms") ? [...others, "forms"] : others,
  };
}

function bodyOf(form) {
  const typed = new FormData(form), body = new FormData();
  const trimmed = (name) => String(typed.get(name) ?? "").trim();
  const spec = Object.fromEntries(PLAIN.map((name) => [name, trimmed(name)]).filter(([, value]) => value));
  if (spec.journey) spec.journey = typed.get("journey"); // Its indentation and line numbers matter.
  if (typed.has("url") && !spec.url && !/^\s*Open /i.test(spec.task ?? "Open ")) throw new ApiError(NO_ADDRESS);
  if (spec.url && !/^([a-z][\w+.-]*:(?!\d)|\$\{)/i.test(spec.url)) {
    spec.url = `${/^(localhost|[\d.]+|\[[\w:]+\](:\d+)?|[\w.-]+:\d+)([/?#]|$)/i.test(spec.url) ? "http" : "https"}://${spec.url}`;
  }
  spec.attended = typed.has("attended");
  spec.env = Object.fromEntries(variablesOf(typed.get("env")));
  if (trimmed("username")) spec.env.USERNAME = trimmed("username");
  if (typed.get("password")) spec.secrets = { PASSWORD: typed.get("password") };
  // What the session that is being edited had, unless the form replaces it.
  const earlier = JSON.parse(form.dataset.earlier);
  const chosen = (name) => typed.getAll(name).filter((file) => file instanceof File && file.name);
  if (typed.has("apk") && !chosen("apk").length) spec.apk = earlier.apk;
  if (!chosen("context").length) spec.context = earlier.context;
  for (const name of earlier.secrets.filter((name) => name in spec.env)) {
    spec.secrets = { ...spec.secrets, [name]: spec.env[name] };
    delete spec.env[name];
  }
  spec.explore = typed.has("explore") ? exploreOptions(typed, earlier.more.explore) : null;
  if (trimmed("explore-setup")) spec[/^steps:/m.test(trimmed("explore-setup")) ? "journey" : "task"] = typed.get("explore-setup");
  body.set("spec", JSON.stringify({ ...earlier.more, ...spec }));
  for (const name of ["apk", "context"]) for (const file of chosen(name)) body.append(name, file);
  return body;
}

// The API's words are for a caller who writes JSON.
function reworded({ message, field }) {
  if (message.startsWith("This test does not say which page")) return NO_ADDRESS;
  const name = message.match(/^(?:\w+:\d+: )?The (?:secret|variable) (\w+) has no value/)?.[1];
  if (!name) return { message: message.replace(/^(?:journey|task):(\d+): /, "Line $1: "), field: field === "secrets" ? "password" : field };
  const own = { USERNAME: "username", PASSWORD: "password" }[name];
  return { message: `The test uses \${${name}}, which has no value.`, field: own ?? "env" };
}

on("submit", "#launch", (form, event) => {
  event.preventDefault();
  if (!validate(form)) return;
  const upload = byId("upload");
  const progress = (share) => {
    upload.querySelector("progress").value = share;
    upload.firstElementChild.textContent = share < 1 ? `Uploading, ${Math.floor(share * 100)}%` : "Checking";
  };
  const start = async () => {
    const body = bodyOf(form);
    attempt ??= crypto.getRandomValues(new Uint32Array(4)).join("-");
    upload.hidden = !body.has("apk") && !body.has("context");
    const { id } = await call("POST /api/sessions", body, { progress, headers: { "Idempotency-Key": attempt } }).finally(() => (upload.hidden = true));
    attempt = null;
    history.replaceState(null, "", `/sessions/new?edit=${id}`); // Back then shows the test as it was sent.
    await navigateTo(`/sessions/${id}`);
  };
  withBusyButton(form.querySelector("button.primary"), start, (error) => showError(form, reworded(error)));
});
on("input", "#launch", () => (attempt = null));
on("keydown", "#launch", (form, event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && form.requestSubmit());

function choose(input, files) {
  input.files = files;
  input.dispatchEvent(new Event("input", { bubbles: true }));
}

async function textOf(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return new TextDecoder({ "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8").decode(bytes);
}

on("input", ".dropzone input", async (input) => {
  const files = [...input.files], words = input.parentElement.querySelector("[data-prompt]");
  const size = ({ size }) => (size < MB ? `${Math.ceil(size / 1024)} kB` : `${(size / MB).toFixed(1)} MB`);
  words.textContent = files.map((file) => `${file.name} (${size(file)})`).join(", ") || words.dataset.prompt;
  words.nextElementSibling.hidden = !files.length;
  const large = files.find((file) => file.size > MAX_BYTES[input.name]);
  input.setCustomValidity(large ? `${large.name} is over ${MAX_BYTES[input.name] / MB} MB.` : "");
  if (large) showError(input.form, { message: `The file ${input.validationMessage}`, field: input.name });
  else if (input.name === "journey-file" && files.length) /** @type {HTMLTextAreaElement} */ (byId("journey")).value = await textOf(files[0]);
});
on("click", ".dropzone button", (button) => {
  const input = button.parentElement.firstElementChild;
  choose(input, new DataTransfer().files);
  input.focus();
});

// A file that missed its field would replace the page, and all that was typed. It goes where its name says.
if (byId("launch")) {
  const ofFiles = (event) => event.dataTransfer.types.includes("Files") && !event.preventDefault();
  document.addEventListener("dragover", ofFiles);
  document.addEventListener("drop", (event) => {
    if (!ofFiles(event) || !event.dataTransfer.files.length) return;
    const form = /** @type {HTMLFormElement} */ (byId("launch"));
    const radios = (name) => /** @type {RadioNodeList} */ (form.elements.namedItem(name));
    const under = event.target.closest(".dropzone")?.querySelector("input");
    const byName = ({ name }) => /** @type {HTMLInputElement} */ (byId(/\.apk$/i.test(name) ? "apk" : /\.ya?ml$/i.test(name) ? "journey-file" : "context"));
    for (const [input, files] of Map.groupBy(event.dataTransfer.files, (file) => under ?? byName(file))) {
      if (input.name === "apk") radios("target").value = "apk";
      if (input.name === "journey-file") radios("form").value = "journey";
      applySwitches();
      const some = new DataTransfer();
      for (const file of files) some.items.add(file);
      choose(input, some.files);
    }
  });
}
