// Comforts only: the desk works without this.

// Parts marked data-live follow the server for as long as it keeps marking them so.
async function refresh() {
  const parts = [...document.querySelectorAll("[data-live]")];
  if (!parts.length) return;
  if (!document.hidden) {
    try {
      const response = await fetch(location.href);
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      for (const part of parts) {
        const fresh = page.getElementById(part.id);
        if (!fresh) continue;
        // Replacing buttons would drop the keyboard's place, so they change only with the state.
        if (fresh.dataset.state !== part.dataset.state) return location.replace(location.pathname);
        if (fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
      }
    } catch {
      // The server is away. Try again next time.
    }
  }
  setTimeout(refresh, 1500);
}
setTimeout(refresh, 1500);

document.querySelector("[name=all]")?.addEventListener("change", ({ target }) => {
  for (const box of document.querySelectorAll("[name=item]")) box.checked = target.checked;
});
for (const box of document.querySelectorAll("[name=item]")) {
  box.addEventListener("change", () => (document.querySelector("[name=all]").checked = false));
}

const draft = document.getElementById("draft");
let unsaved = false;
draft?.addEventListener("input", ({ target }) => {
  if (target.matches("textarea, [name=subject]")) unsaved = true;
});
draft?.addEventListener("submit", () => (unsaved = false));
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
