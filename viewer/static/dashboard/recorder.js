// The steps that are recorded on a live screen. The panel is no part of the rendered page, so it outlasts the run.
import { stepText } from "../step_text.js";
import { part, toast } from "./page.js";

const FILE_NAME = "recorded.journey.yaml";

function chip(content, onclick, label) {
  const button = Object.assign(document.createElement("button"), { type: "button", onclick, ariaLabel: label });
  button.append(content);
  return button;
}

function download(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/yaml" }));
  Object.assign(document.createElement("a"), { href, download: FILE_NAME }).click();
  URL.revokeObjectURL(href);
}

/** Shows a new panel, in place of any other. `send` gets the fields of a `record` message. */
export function openRecorder(template, send) {
  document.querySelector("body > .recorder")?.remove();
  const panel = document.body.appendChild(template.content.firstElementChild.cloneNode(true));
  let shown = { on: true, earlier_steps: 0, steps: [], checks: [], warning: "", journey: "" };
  let isLive = true;

  function draw() {
    const { on, earlier_steps: earlier, steps, checks, warning, journey } = shown;
    const rows = steps.map((text, index) => {
      const row = document.createElement("li");
      row.append(stepText(text), isLive ? chip("×", () => send({ do: "remove", index }), `Remove step ${index + 1}`) : "");
      return row;
    });
    const hasGrown = rows.length > part(panel, "steps").children.length;
    part(panel, "steps").replaceChildren(...rows);
    if (hasGrown) part(panel, "steps").scrollTop = part(panel, "steps").scrollHeight;
    part(panel, "checks").replaceChildren(...checks.map((text) => chip(stepText(text), () => send({ do: "check", text }), null)));
    part(panel, "offers").hidden = !checks.length;
    part(panel, "title").textContent = on ? "Recording" : "Recorded steps";
    part(panel, "hint").textContent = earlier
      ? `The journey begins with the ${earlier === 1 ? "plain step" : `${earlier} plain steps`} that the run had passed.`
      : steps.length ? "" : "Use the app, and its steps appear here.";
    part(panel, "warning").textContent = warning;
    part(panel, "stop").hidden = !on;
    part(panel, "close").hidden = on;
    part(panel, "copy").disabled = part(panel, "download").disabled = !(journey && steps.length);
    panel.classList.toggle("on", on);
  }

  part(panel, "stop").onclick = () => send({ do: "stop" });
  part(panel, "close").onclick = () => panel.remove();
  part(panel, "download").onclick = () => download(shown.journey);
  part(panel, "copy").onclick = () =>
    Promise.try(() => navigator.clipboard.writeText(shown.journey)).then(
      () => toast("The journey is copied.", "passed"),
      () => toast("The browser does not allow copying here. Download the journey instead."),
    );
  draw();
  return {
    get isOn() {
      return shown.on;
    },
    show(message) {
      shown = message;
      draw();
    },
    /** The device has gone. What was recorded can still be copied. */
    end() {
      isLive = false;
      shown = { ...shown, on: false, checks: [] };
      draw();
    },
  };
}
