// What every form does in a browser. It is plain script, so that it is in place before the islands
// have loaded.

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Box */
/** @typedef {{ key: string, text: string, isSent: boolean, isProse: boolean }} Draft */
/** @typedef {{ path: string, query: string | null, drafts: Draft[] }} Saved */

const STORE = "drafts";
/** After this long a form can be sent again, in case the reader stopped the browser. */
const BUSY_MS = 5000;
const BOXES = `form[method="post"] :is(textarea, input:not([type]), [type="text"], [type="email"],
  [type="date"], [type="number"]):not([data-secret])`;

/** @type {{ form: EventTarget | null, at: number } | null} */
let sending = null;

/**
 * The page's text boxes, each under a key that it also has on the next view of the page.
 * @returns {Map<string, Box>}
 */
function boxes() {
  const found = new Map();
  for (const box of /** @type {NodeListOf<Box>} */ (document.querySelectorAll(BOXES))) {
    const place = box.form?.parentElement?.closest("[id]")?.id;
    let key = JSON.stringify([place, box.name, box.ariaLabel]);
    while (found.has(key)) key += "+";
    found.set(key, box);
  }
  return found;
}

/** Sending one form loads the page again, which would empty the others. */
function saveDrafts() {
  const drafts = [...boxes()]
    .filter(([, box]) => box.value !== box.defaultValue || "typed" in box.dataset)
    .map(([key, box]) => ({
      key,
      text: box.value,
      isSent: box.form === sending?.form,
      isProse: box instanceof HTMLTextAreaElement,
    }))
    .filter((draft) => draft.isProse || !draft.isSent);
  /** @type {Saved} */
  const saved = { path: location.pathname, query: sending ? null : location.search, drafts };
  if (drafts.length > 0) sessionStorage.setItem(STORE, JSON.stringify(saved));
}

function restoreDrafts() {
  /** @type {Saved | null} */
  const saved = JSON.parse(sessionStorage.getItem(STORE) ?? "null");
  sessionStorage.removeItem(STORE);
  if (saved?.path !== location.pathname || (saved.query ?? location.search) !== location.search)
    return;
  const [found, hasSucceeded] = [boxes(), document.querySelector(".news") !== null];
  for (const { key, text, isSent, isProse } of saved.drafts) {
    const box = found.get(key);
    if (isSent && hasSucceeded) continue;
    if (box) {
      // The server has put back what was sent.
      if (!isSent) box.value = text;
      box.dataset.typed = "";
      if (text) box.closest("details")?.setAttribute("open", "");
    } else if (isProse && text.trim()) {
      showWithoutBox(text);
    }
  }
}

/** @param {string} text */
function showWithoutBox(text) {
  const label = Object.assign(document.createElement("label"), { className: "field" });
  const copy = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  label.append("This text was not saved, and its box is gone. Copy it if you need it.", copy);
  document.querySelector("main > .stack")?.before(label);
}

document.addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  if (sending?.form === event.target && event.timeStamp - sending.at < BUSY_MS)
    return event.preventDefault();
  sending = { form: event.target, at: event.timeStamp };
});

document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && "previewed" in target.dataset) {
    sending = null;
    const buttons = [...(target.form?.querySelectorAll("button") ?? [])];
    target.form?.requestSubmit(buttons.find((button) => button.value === "validate"));
  }
});

addEventListener("pagehide", saveDrafts);
addEventListener("pageshow", ({ persisted }) => {
  if (persisted) sending = null;
});
// Last, and on its own: it fails where the browser allows no storage.
queueMicrotask(restoreDrafts);
