// The field for a new step, with completion from what is on the screen.
import { stepText } from "../step_text.js";
import { studio } from "./connection.js";
import { pointOut } from "./device.js";
import { byId, make } from "./dom.js";

const MAX_COMPLETIONS = 7;
const GENERAL_STEPS = [
  'Verify "" is visible', 'Verify "" is not visible', 'Verify the screen contains ""', 'Verify the toast says ""', 'Verify the URL contains ""',
  'Wait for ""', 'Scroll down until ""', "Press Enter", "Go back", "Reload the page", "Hide the keyboard", "Verify the screen is accessible",
];
// The end of a sentence at which a target is due, and what has been typed of that target.
const TARGET_DUE = /^((?:[^"]|"[^"]*")*\b(?:into|in|from|on|to|until|for|under|below|above) )("?[^"]*)$/i;

const sentence = /** @type {HTMLInputElement} */ (byId("sentence"));
let onScreen = [];
let offered = [];
let chosen = -1;

function completionsOf(typed) {
  const words = (text) => text.toLowerCase().match(/[^\s"]+/g) ?? [];
  const fits = (text, wanted) => words(wanted).every((word) => words(text).some((other) => other.startsWith(word)));
  const [, start, partial] = TARGET_DUE.exec(typed) ?? [];
  const takesText = /^(type|enter|select)\b/i.test(typed);
  const names = onScreen.filter(({ action }) => !takesText || action?.includes('""')).map(({ name }) => name);
  const steps = [...onScreen.map(({ action }) => action), ...onScreen.map(({ check }) => check), ...GENERAL_STEPS].filter(Boolean);
  const withTarget = start ? names.filter((name) => fits(name, partial)).map((name) => start + name) : [];
  const whole = typed.includes('""') ? [] : steps.filter((step) => fits(step, typed));
  const begins = (step) => Number(step.toLowerCase().startsWith(typed.toLowerCase()));
  whole.sort((one, other) => begins(other) - begins(one));
  return [...new Set([...withTarget, ...whole])].filter((step) => step !== typed.trim()).slice(0, MAX_COMPLETIONS);
}

function showCompletions(steps, index = -1) {
  offered = steps;
  chosen = index;
  byId("completions").replaceChildren(
    ...steps.map((step, at) => make("li", { id: `completion-${at}`, role: "option", ariaSelected: `${at === index}`, onclick: () => accept(step) }, stepText(step))),
  );
  byId("completions").hidden = !steps.length;
  pointOut(onScreen.find(({ action, check }) => steps[index] && [action, check].includes(steps[index]))?.bounds);
  sentence.ariaExpanded = `${steps.length > 0}`;
  if (index < 0) sentence.removeAttribute("aria-activedescendant");
  else sentence.setAttribute("aria-activedescendant", `completion-${index}`);
}

const complete = () => showCompletions(document.activeElement === sentence && sentence.value.trim() ? completionsOf(sentence.value) : []);

async function readScreen() {
  onScreen = (await studio.ask("complete")).answer ?? onScreen;
  if (chosen < 0 && !studio.state?.failure) complete();
}

// A step with a text to fill in gets the caret there. Any other runs.
function accept(step, runs = true) {
  sentence.value = step;
  showCompletions([]);
  const gap = step.indexOf('""');
  if (gap >= 0) sentence.setSelectionRange(gap + 1, gap + 1);
  else if (runs) addStep(step);
}

export async function addStep(text, type = "add") {
  showCompletions([]);
  const typed = sentence.value;
  const { answer, error } = await studio.request(type, { text });
  if (error || (type === "add" && !answer)) return;
  if (sentence.value === typed) sentence.value = "";
  if (document.activeElement === sentence) readScreen();
}

sentence.onfocus = readScreen;
sentence.oninput = complete;
sentence.onblur = () => showCompletions([]);
byId("completions").onpointerdown = (event) => event.preventDefault(); // The field keeps the focus.
sentence.onkeydown = (event) => {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (move) {
    const steps = offered.length ? offered : completionsOf(sentence.value);
    showCompletions(steps, steps.length ? (Math.max(chosen + move, -1) + steps.length) % steps.length : -1);
  } else if (event.key === "Enter" && chosen >= 0) accept(offered[chosen]);
  else if (event.key === "Tab" && !event.shiftKey && offered.length) accept(offered[Math.max(0, chosen)], false);
  else if (event.key === "Escape" && offered.length) showCompletions([]);
  else return;
  event.preventDefault();
};
byId("composer").onsubmit = (event) => {
  event.preventDefault();
  if (sentence.value.trim()) addStep(sentence.value);
};
