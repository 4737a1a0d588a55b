// Sets times in the reader's zone, gives keys to links, and wakes the page's islands. It is a file of
// its own so that the policy needs no inline script.

import "./forms.js";
const zoned = new Intl.DateTimeFormat("en-GB", {
  day: "numeric",
  month: "short",
  year: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});
for (const time of document.querySelectorAll("time[datetime]")) {
  // One that says how long ago it was has the moment in its title.
  time[time.title ? "title" : "textContent"] = zoned.format(new Date(time.dateTime));
}

document.addEventListener("keydown", (event) => {
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
  if (isTaken || event.target.matches("input, textarea, select")) return;
  for (const link of document.querySelectorAll("a[aria-keyshortcuts]")) {
    if (link.ariaKeyShortcuts !== event.key) continue;
    event.preventDefault();
    link.click();
  }
});

// A fragment would outlast the form, and bring the next view back to the same box.
for (const link of document.querySelectorAll('a[aria-keyshortcuts][href^="#"]')) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    document.querySelector(link.hash)?.focus();
  });
}

const found = document.querySelectorAll("leptos-island");
// A build without the wasm target has an empty module.
const islands = found.length > 0 ? await import("./app.js") : {};
if (islands.default) {
  await islands.default();
  islands.hydrate();
  for (const island of found) islands[island.dataset.component](island);
}
