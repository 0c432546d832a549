// Throws when an event reaches a control while the app is in a given state. It does not know which tool sent the event.
(crashes) => {
  const $ = (css) => document.querySelector(css);
  const count = (css) => document.querySelectorAll(css).length;
  const has = (part) => decodeURIComponent(location.href).includes(part);
  for (const { name, event: type, css, when } of crashes) {
    const holds = new Function("$", "count", "has", "target", `return ${when}`);
    const listener = (event) => {
      const target = event.target.closest?.(css);
      if (!target || (type === "keydown" && event.keyCode !== 13) || !holds($, count, has, target)) return;
      fetch(`/__mutant/note?${name}`, { keepalive: true }).catch(() => {});
      throw new Error(`Seeded crash ${name}`);
    };
    window.addEventListener(type, listener, true);
  }
};
