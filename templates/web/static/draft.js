// A draft's page: automatic saving, a preview that follows, and dragging. It all works by buttons too.

const draft = document.getElementById("draft");
const indicator = document.getElementById("saving");
const PAUSE_MS = 700;

// Saving

let timer = null;
// The save that is on its way, if one is.
let saving = null;

function unsavedFields() {
  const fields = [...draft.querySelectorAll("[name^='was:']")].map((was) => [was, draft.elements[was.name.slice(4)]]);
  return fields.filter(([was, field]) => lines(was.value) !== lines(field.value));
}

function say(text, failed = false) {
  indicator.textContent = text;
  indicator.classList.toggle("failed", failed);
}

function showOnly(selector, isShown) {
  for (const part of draft.querySelectorAll(selector)) part.hidden = !isShown;
}

function follow(answer) {
  draft.elements.seen.value = answer.seen;
  draft.elements.fingerprint.value = answer.fingerprint;
  for (const fresh of [...new DOMParser().parseFromString(answer.parts, "text/html").body.children]) {
    const part = document.getElementById(fresh.id);
    if (part.innerHTML !== fresh.innerHTML) part.replaceWith(fresh);
  }
  for (const button of draft.querySelectorAll("[data-approves]")) button.disabled = answer.blocked;
  showOnly("[data-while-empty]", answer.empty);
  showOnly("[data-unless-empty]", !answer.empty);
  showOnly("[data-with-mail]", Boolean(answer.mail));
  showOnly("[data-without-mail]", !answer.mail);
  if (!answer.mail) return;
  document.getElementById("mail-subject").textContent = answer.mail.subject;
  draft.querySelector(".mail-text").textContent = answer.mail.text;
  // In place, so that the preview keeps its scrolling.
  draft.querySelector("iframe").contentDocument.documentElement.innerHTML = answer.mail.html;
}

async function save() {
  const sent = unsavedFields().map(([was, field]) => [was, field.value]);
  if (!sent.length) return say("Saved");
  const body = new URLSearchParams([...new FormData(draft)].filter(([, value]) => typeof value === "string"));
  body.set("action", "autosave");
  body.delete("once");
  let answer;
  try {
    answer = await (await fetch(draft.getAttribute("action"), { method: "POST", body })).json();
  } catch {
    answer = { error: "The desk did not answer, or you are signed out. This tab keeps your text." };
  }
  if (answer.error) return say(`Not saved. ${answer.error}`, true);
  for (const [was, text] of sent) was.value = text;
  draft.dispatchEvent(new Event("saved"));
  follow(answer);
  say(unsavedFields().length ? "Saving…" : "Saved");
}

function saveSoon() {
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (saving) return saveSoon();
    saving = save().finally(() => (saving = null));
  }, PAUSE_MS);
}

// After a conflict, only a button may replace what someone else wrote.
if (!draft.querySelector("[data-theirs]")) {
  draft.addEventListener("input", ({ target }) => {
    if (!draft.elements[`was:${target.name}`]) return;
    if (!indicator.classList.contains("failed")) say("Saving…");
    saveSoon();
  });
}

// A button waits for the save that is on its way, or the two would meet as two editors' texts.
addEventListener(
  "submit",
  async (event) => {
    if (event.target !== draft) return;
    clearTimeout(timer);
    if (!saving) return;
    event.preventDefault();
    const seenBefore = draft.elements.fingerprint.value;
    await saving;
    // What had not been previewed when the button was pressed is not approved by it.
    if (event.submitter?.hasAttribute("data-approves") && draft.elements.fingerprint.value !== seenBefore) {
      return say("Saved, but not yet approved. Check the mail, then approve it.", true);
    }
    draft.requestSubmit(event.submitter?.isConnected ? event.submitter : null);
  },
  { capture: true },
);

// Choosing

function countChosen() {
  const elsewhere = draft.elements["chosen-elsewhere"].value.split("\t").filter(Boolean).length;
  const count = elsewhere + draft.querySelectorAll("[name=item]:checked").length;
  document.getElementById("chosen-count").textContent = count.toLocaleString("en");
  document.getElementById("chosen").classList.toggle("some", count > 0);
}
for (const box of draft.querySelectorAll("[name=item]")) box.addEventListener("change", countChosen);

// A time that was picked leaves only the button that respects it.
draft.elements.at?.addEventListener("input", ({ target }) => showOnly("[data-without-time]", !target.value));

// Dragging

function listNearest(y) {
  const distance = (list) => {
    const { top, bottom } = list.getBoundingClientRect();
    return Math.max(top - y, y - bottom, 0);
  };
  return [...draft.querySelectorAll(".rows")].sort((one, other) => distance(one) - distance(other))[0];
}

function moveUnderPointer(row, y) {
  const list = listNearest(y);
  const isBelow = (other) => other !== row && other.getBoundingClientRect().top + other.offsetHeight / 2 > y;
  const next = [...list.children].find(isBelow) ?? null;
  if (row.parentNode !== list || row.nextElementSibling !== next) list.insertBefore(row, next);
  if (y < 60) scrollBy(0, -20);
  if (y > innerHeight - 60) scrollBy(0, 20);
}

function drop(row) {
  const fields = { "drop-section": row.parentNode.dataset.section, "drop-before": row.nextElementSibling?.dataset.card ?? "" };
  // Below the last row of a page, it goes before the first of the next.
  fields["drop-before"] ||= row.parentNode.dataset.next ?? "";
  for (const [name, value] of Object.entries(fields)) draft.append(element("input", { type: "hidden", name, value }));
  const button = element("button", { hidden: true, name: "action", value: `drop:${row.dataset.card}` });
  draft.append(button);
  draft.requestSubmit(button);
}

function drag(row) {
  const [list, next] = [row.parentNode, row.nextElementSibling];
  const listening = new AbortController();
  const finish = (isDropped) => {
    listening.abort();
    row.classList.remove("dragged");
    if (!isDropped) list.insertBefore(row, next);
    else if (row.parentNode !== list || row.nextElementSibling !== next) drop(row);
  };
  const options = { signal: listening.signal };
  addEventListener("pointermove", (event) => moveUnderPointer(row, event.clientY), options);
  addEventListener("pointerup", () => finish(true), options);
  addEventListener("pointercancel", () => finish(false), options);
  addEventListener("keydown", (event) => event.key === "Escape" && finish(false), options);
  row.classList.add("dragged");
}

for (const row of draft.querySelectorAll(".line")) {
  const grip = element("span", { className: "grip", ariaHidden: "true", title: "Drag to move" });
  grip.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    event.preventDefault();
    drag(row);
  });
  row.append(grip);
}
