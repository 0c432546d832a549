// A step's sentence, with the screen's own words and the variables set apart. It goes with step_text.css.
export function stepText(text) {
  const sentence = document.createElement("span");
  sentence.className = "step-text";
  for (const [index, part] of text.split(/("(?:[^"\\]|\\.)*")/).entries()) {
    if (index % 2 === 0) {
      sentence.append(part);
      continue;
    }
    const quoted = sentence.appendChild(document.createElement("span"));
    quoted.className = /^"\$\{\w+\}"$/.test(part) ? "variable" : "quoted";
    quoted.textContent = part;
  }
  return sentence;
}
