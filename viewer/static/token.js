// The token leaves the address bar at once, so that it is in no history, bookmark or shared screen.
export function takeToken() {
  const given = [location.hash, location.search].map((part) => new URLSearchParams(part.slice(1)).get("token")).find(Boolean);
  history.replaceState(null, "", location.pathname);
  // A new link pasted over this one changes only the fragment, which loads nothing.
  addEventListener("hashchange", () => location.reload());
  try {
    if (given) sessionStorage.setItem(location.pathname, given);
    return sessionStorage.getItem(location.pathname) ?? "";
  } catch {
    return given ?? ""; // A frame may be denied storage. Then only a reload loses the token.
  }
}
