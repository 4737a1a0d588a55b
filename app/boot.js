// Wakes the page's islands. It is a file of its own so that the policy needs no inline script.
import init, * as islands from "./app.js";

await init();
islands.hydrate();
for (const island of document.querySelectorAll("leptos-island")) {
  islands[island.dataset.component](island);
}
