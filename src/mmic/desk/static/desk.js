// A key rules only on the card that has the focus, and only once however long it is held.
for (const key of "fmncz") {
  keys[key] = (event) => {
    const button = `[data-key=${key}]`;
    const own = document.activeElement.closest("section")?.querySelector(button);
    if (!event.repeat) (own ?? document.querySelector(`[role=status] ${button}`))?.click();
  };
}

document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (document.body.ariaBusy) event.preventDefault();
  document.body.ariaBusy = "true";
});
addEventListener("pageshow", () => (document.body.ariaBusy = null));

const chooser = document.querySelector("[type=file]");
if (chooser) {
  const take = (event) => {
    const { files } = event.dataTransfer ?? event.clipboardData;
    if (!files.length) return;
    event.preventDefault();
    chooser.files = files;
    if (event.type === "drop") chooser.form.requestSubmit();
  };
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("drop", take);
  document.addEventListener("paste", take);
}
