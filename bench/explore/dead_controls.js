// Lists the controls that a page shows, or makes the one with a given name dead. It shares no code with the explorer.
(dead) => {
  const CONTROLS = "a[href], button, select, textarea, input:not([type=hidden]), [role=button], [role=tab], [role=switch], "
    + "[role=checkbox], [role=radio], [role=combobox]";
  // The like controls of a list's rows are one, as they share their code.
  const nameOf = (control) => {
    const cell = control.closest("tbody td, tbody th, #todo-list li");
    const words = control.id || control.name || control.getAttribute("aria-label") || control.textContent || control.title || control.value;
    const own = cell ? `row ${cell.cellIndex ?? ""} ${control.className} ${control.title}` : words || control.className;
    return `${control.localName} ${own}`.replace(/\d+/g, cell ? "$&" : "#").replace(/\s+/g, " ").trim().slice(0, 60);
  };
  if (dead) {
    const swallow = (event) => {
      const control = event.target.closest?.(CONTROLS) ?? event.target.closest?.("label")?.control;
      if (!control || nameOf(control) !== dead) return;
      event.stopImmediatePropagation();
      event.preventDefault();
    };
    for (const type of ["click", "mousedown", "pointerdown", "pointerup", "keydown", "keypress", "beforeinput"]) addEventListener(type, swallow, true);
    return;
  }
  const told = new Set();
  const tell = () => {
    const shown = [...document.querySelectorAll(CONTROLS)].filter((control) => {
      const box = control.getBoundingClientRect();
      const staysInApp = !control.href || control.origin === location.origin;
      return box.width && box.right > 0 && control.checkVisibility({ visibilityProperty: true }) && !control.disabled && staysInApp;
    });
    const names = shown.map(nameOf).filter((name) => !told.has(name) && told.add(name));
    if (names.length) new Image().src = `/__mutant/note?${encodeURIComponent(JSON.stringify(names))}`;
  };
  addEventListener("DOMContentLoaded", tell);
  addEventListener("pointerdown", tell, true);
};
