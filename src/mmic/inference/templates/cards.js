// Moving among cards by keyboard, and enlarging their pictures.
function move(step) {
  const shown = [...document.querySelectorAll("section:not([hidden])")];
  const inView = (section) => {
    const { top, bottom } = section.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  const current = document.activeElement.closest("section");
  const next = current && inView(current) ? shown[shown.indexOf(current) + step] : shown.find(inView);
  (next ?? (current ? null : shown[0]))?.focus();
}

const keys = {
  "/": () => {
    const search = document.querySelector("[type=search]");
    search?.focus();
    search?.select();
  },
  j: () => move(1),
  k: () => move(-1),
};

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=checkbox]), select, textarea");
  if (typing && event.key === "Escape") event.target.closest("section")?.focus();
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key](event);
});

document.addEventListener("click", (event) => {
  const picture = event.target.closest("button.picture");
  if (picture) picture.ariaExpanded = String(picture.ariaExpanded !== "true");
});
