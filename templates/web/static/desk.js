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
        if (JSON.stringify(fresh.dataset) !== JSON.stringify(part.dataset)) return location.replace(location.pathname);
        if (fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
      }
    } catch {
      // The server is away. Try again next time.
    }
  }
  setTimeout(refresh, 1500);
}
setTimeout(refresh, 1500);

// Typed text is kept in this tab until the server has taken it, with what it started from.
// A note also keeps the values that it was typed for, in the field "for:" and its name.
const lines = (text) => text.replaceAll("\r\n", "\n");
const storeOf = (form) => `typed ${form.getAttribute("action")}`;
const refused = document.getElementById("refusal");
let submitting = false;

// A form was taken if its own redirect brought us here.
const arrival = performance.getEntriesByType("navigation")[0];
const [sent, sentAt] = JSON.parse(sessionStorage.getItem("sent") ?? "[]");
if (sent && arrival.redirectCount && Math.abs(performance.timeOrigin - sentAt) < 1000) sessionStorage.removeItem(sent);
sessionStorage.removeItem("sent");

function restore(form) {
  const kept = JSON.parse(sessionStorage.getItem(storeOf(form)) ?? "[]");
  const lost = kept.filter(([name, , text]) => form.elements[name] && lines(form.elements[name].value) !== lines(text));
  if (!lost.length) return;
  for (const [name, was, text, writtenFor] of lost) {
    if (form.elements[`for:${name}`]) form.elements[`for:${name}`].value = writtenFor ?? "";
    form.elements[`was:${name}`].value = was;
    form.elements[name].value = text;
    form.elements[name].closest("details")?.setAttribute("open", "");
  }
  const notice = Object.assign(document.createElement("p"), { className: "notice", role: "status" });
  const discard = Object.assign(document.createElement("button"), { className: "slim", textContent: "Discard it" });
  discard.addEventListener("click", () => {
    sessionStorage.removeItem(storeOf(form));
    submitting = true;
    location.assign(location.pathname + location.search);
  });
  notice.append("Text that you had not saved is back in the form. ", discard);
  form.before(notice);
}

for (const form of document.querySelectorAll("form[method=post]")) {
  const fields = [...form.querySelectorAll("[name^='was:']")].map((was) => [was, form.elements[was.name.slice(4)]]);
  const changed = () => fields.filter(([was, field]) => lines(was.value) !== lines(field.value));
  const keep = () => {
    const writtenFor = (field) => form.elements[`for:${field.name}`]?.value;
    const texts = changed().map(([was, field]) => [field.name, was.value, field.value, writtenFor(field)]);
    sessionStorage.setItem(storeOf(form), JSON.stringify(texts));
  };
  if (refused) keep();
  else restore(form);
  form.addEventListener("input", keep);
  form.addEventListener("submit", (event) => {
    if (!form.elements.once || event.defaultPrevented) return;
    if (submitting) return event.preventDefault();
    submitting = true;
    setTimeout(() => (submitting = false), 3000);
    sessionStorage.setItem("sent", JSON.stringify([storeOf(form), Date.now()]));
  });
  form.addEventListener("saved", keep);
  addEventListener("beforeunload", (event) => !submitting && changed().length && event.preventDefault());
}
