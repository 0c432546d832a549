// A one-time link: for the first admin, an invitation or a new password.
import { call } from "./api.js";
import { byId } from "./page.js";

async function begin(form, heading) {
  // The token leaves the address bar at once. The history's entry keeps it for a reload.
  const token = new URLSearchParams(location.hash.slice(1)).get("token") ?? history.state ?? "";
  history.replaceState(token, "", location.pathname);
  addEventListener("hashchange", () => location.reload());
  try {
    const { purpose, email, name } = await call("POST /api/auth/link", { token });
    heading.textContent = heading.dataset[purpose];
    form.elements.token.value = token;
    form.elements.name.value = name === email ? "" : name;
    Object.assign(form.elements.email, { value: email ?? "", readOnly: Boolean(email) });
    form.hidden = false;
    form.elements.name.focus();
  } catch (error) {
    heading.textContent = heading.dataset.refused;
    byId("refused").hidden = false;
    byId("refused").firstElementChild.textContent = error.message;
  }
}

if (byId("setup")) begin(byId("setup"), byId("purpose"));
