// Gives each text in Markdown its buttons. Without this, one types the marks, and adds an image below the text.

const imagesPath = document.currentScript.dataset.images;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Replaces the selection as typing would, so that the browser's Undo covers it. `select` is within the new text.
function insert(area, text, [from, to] = [text.length, text.length]) {
  const start = area.selectionStart;
  area.focus();
  document.execCommand("insertText", false, text);
  area.setSelectionRange(start + from, start + to);
}

// Marks do not work around a space, which a double click often takes along.
function selectedWords(area) {
  while (area.selectionEnd > area.selectionStart && /\s/.test(area.value[area.selectionEnd - 1])) area.selectionEnd--;
  return area.value.slice(area.selectionStart, area.selectionEnd);
}

function surround(area, mark) {
  const words = selectedWords(area) || "words";
  insert(area, mark + words + mark, [mark.length, mark.length + words.length]);
}

function link(area) {
  const words = selectedWords(area) || "words";
  const text = `[${words}](https://)`;
  insert(area, text, [words.length + 3, text.length - 1]);
}

function insertBlock(area, text) {
  const before = area.value.slice(0, area.selectionStart);
  const gap = before.trim() ? "\n\n".slice(before.match(/\n{0,2}$/)[0].length) : "";
  insert(area, `${gap}${text}\n\n`);
}

async function upload(area, file, alt) {
  const body = new FormData();
  body.set("csrf", area.form.elements.csrf.value);
  body.set("alt", alt);
  if (file) body.set("image", file);
  try {
    return await (await fetch(imagesPath, { method: "POST", body })).json();
  } catch {
    return { error: "The image did not arrive. It may be too large, or you may be signed out." };
  }
}

function askForImage(area) {
  const file = element("input", { type: "file", id: "image-file", accept: "image/png,image/jpeg,image/gif,image/webp" });
  const alt = element("input", { type: "text", id: "image-alt" });
  const problem = element("p", { className: "error", role: "alert" });
  const add = element("button", { className: "primary" }, "Add the image");
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const field = (label, input) => element("div", { className: "field" }, element("label", { htmlFor: input.id }, label), input);
  const form = element(
    "form",
    {},
    element("h2", {}, "Add an image"),
    field("A PNG, JPEG, GIF or WebP file", file),
    field("What it shows", alt),
    problem,
    element("div", { className: "tools" }, add, cancel),
  );
  const dialog = element("dialog", { ariaLabel: "Add an image", onclose: () => dialog.remove() }, form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    add.disabled = true;
    const answer = await upload(area, file.files[0], alt.value);
    add.disabled = false;
    problem.textContent = answer.error ?? "";
    if (answer.error || !dialog.open) return;
    dialog.close();
    insertBlock(area, answer.markdown);
  });
  document.body.append(dialog);
  dialog.showModal();
}

const TOOLS = {
  Bold: (area) => surround(area, "**"),
  Italic: (area) => surround(area, "*"),
  Link: link,
  Image: askForImage,
  Table: (area) => insertBlock(area, "| Heading | Heading |\n|---|---|\n| Cell | Cell |"),
};
const KEYS = { b: TOOLS.Bold, i: TOOLS.Italic, k: TOOLS.Link };

for (const area of document.querySelectorAll("textarea.markdown")) {
  const buttons = Object.entries(TOOLS).map(([name, use]) => element("button", { type: "button", onclick: () => use(area) }, name));
  area.before(element("div", { className: "toolbar" }, ...buttons));
  area.addEventListener("keydown", (event) => {
    if (!(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
    event.preventDefault();
    KEYS[event.key](area);
  });
}
for (const part of document.querySelectorAll("[data-without-script]")) part.hidden = true;
