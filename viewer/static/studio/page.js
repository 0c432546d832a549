// The studio's bar, toolbar and notes.
import { studio } from "./connection.js";
import { checkChip, isInspecting } from "./device.js";
import { byId, picture, redraw, showText } from "./dom.js";
import { runSteps } from "./steps.js";

const nameField = /** @type {HTMLInputElement} */ (byId("name"));
const plural = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const enable = (id, enabled) => Object.assign(byId(id), { disabled: !enabled });

/** @type {(state: any) => [string, string, string?]} The text, its tone and its icon. */
const summaryOf = ({ steps, position, activity, failure, passed }) => {
  const checks = steps.filter(({ kind }) => kind === "check").length;
  const mayCheck = checks > 0 || steps.some(({ kind }) => kind !== "action");
  if (activity) return [steps.some(({ status }) => status === "running") ? `Running step ${position + 1} of ${steps.length}…` : `${activity}…`, ""];
  if (failure?.step) return [`Step ${steps.findIndex(({ id }) => id === failure.step) + 1} ${failure.status === "failed" ? "failed" : "could not run"}`, failure.status, failure.status];
  if (passed) return mayCheck ? [`Passed, ${plural(steps.length, "step")}`, "passed", "passed"] : ["It ran, but checks nothing", "caution", "unproven"];
  return [steps.length ? `${plural(steps.length, "step")}, ${checks ? plural(checks, "check") : mayCheck ? "some with checks inside" : "no check yet"}` : "", ""];
};

byId("run-all").onclick = () => runSteps(0, studio.state.steps.length, true);
byId("run-next").onclick = () => runSteps(studio.state.position, studio.state.position + 1);
byId("run-on").onclick = () => runSteps(studio.state.position, studio.state.steps.length);
for (const id of ["stop", "undo", "restart", "save", "reload", "overwrite", "keep-secrets"]) byId(id).onclick = () => studio.request(id.replace("-", "_"));
nameField.oninput = () => studio.request("rename", { text: nameField.value });
nameField.onfocus = () => nameField.select();

document.addEventListener("keydown", (event) => {
  const id = (event.ctrlKey || event.metaKey) && !event.shiftKey && { s: "save", z: "undo" }[event.key];
  if (!id || (id === "undo" && event.target.matches("input, textarea"))) return;
  event.preventDefault();
  byId(id).click();
});

studio.onChange(() => {
  byId("offline").hidden = !studio.problem;
  showText("offline-text", studio.problem);
  showText("refusal", studio.refusal);
  const { state } = studio;
  const isIdle = Boolean(state && !state.activity && !studio.problem);
  const hasNext = isIdle && state.device && state.position < state.steps.length;
  enable("run-all", isIdle && state.steps.length);
  enable("run-next", hasNext);
  enable("run-on", hasNext);
  enable("undo", isIdle && state.can_undo);
  for (const id of ["restart", "add", "reload", "overwrite", "keep-secrets"]) enable(id, isIdle);
  byId("typed-failure").inert = !isIdle;
  enable("save", isIdle && !state.saved);
  if (!state) return;

  const canStop = Boolean(state.activity) && !studio.problem;
  byId("run-all").hidden = canStop;
  byId("stop").hidden = !canStop;
  const [text, tone, sign] = summaryOf(state);
  byId("summary").className = tone;
  redraw(byId("summary"), [text, sign], () => [sign && picture("icon", sign), text]);

  nameField.hidden = state.name === null;
  if (document.activeElement !== nameField) nameField.value = state.name ?? "";
  byId("file").textContent = state.file;
  showText("saved", state.saved ? (state.exists ? "Saved" : "") : "Not saved");
  byId("saved").className = `tag ${state.saved ? "passed" : "caution"}`;
  byId("conflict").hidden = !state.changed_elsewhere || state.saved;
  document.title = `${state.saved ? "" : "• "}${state.file} · Tapproof studio`;

  showText("warning", state.warning);
  byId("offers").hidden = !state.checks.length || isInspecting() || !isIdle;
  redraw(byId("checks"), state.checks, () => state.checks.map((text) => checkChip(text, () => studio.request("check", { text }))));
  const secrets = state.unkept_secrets;
  byId("secrets").hidden = !secrets.length;
  showText("secrets-text", `A password is never saved in the journey. To run it later, set ${secrets.join(" and ")}.`);
});

studio.connect();
studio.changed();
