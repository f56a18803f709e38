// To review: the cards that wait, oldest first, and the denied ones that can still get a retry.

import { call } from "./api.js";
import { Card, showCard } from "./card.js";
import { h, oneAtATime, showList } from "./dom.js";
import { plural } from "./format.js";
import { complain, empty, heading, pager } from "./widgets.js";

export function reviewView(signal) {
  let cards = new Map();
  const list = h("div.stack");
  const about = h("span", "\u00a0");
  const nothing = empty("Nothing is waiting", "When an agent wants to do something risky, its card appears here.");
  const keys = h("p.keys", { hidden: true }, key("j"), key("k"), " next and previous card · ", key("y"), " once · ",
    key("a"), " always · ", key("n"), " refuse · ", key("w"), " give a reason · ", key("u"), " unfold");
  const missedRows = h("ul.panel.rows");
  const missed = h("section", { hidden: true }, h("h2", "Denied without your answer"), missedRows);

  const load = oneAtATime(async () => {
    const queue = await call("queue", { after: pages.after() }, signal);
    cards = new Map(await Promise.all(queue.requests.map(async (request) => [request.id, await cardFor(request)])));
    showCards(list, [...cards.values()]);
    noticeMoves();
    showList(missedRows, queue.missed, (request) => request.id, missedRow);
    pages.show(queue.requests.at(-1)?.id, queue.more);
    nothing.hidden = cards.size > 0;
    keys.hidden = cards.size === 0;
    missed.hidden = queue.missed.length === 0;
  });
  const reload = () => load().catch(complain);
  const pages = pager(reload);

  async function cardFor(request) {
    const known = cards.get(request.id);
    const card = known ?? new Card(request, reload);
    if (known?.request.votes !== request.votes) await card.load();
    card.request = request;
    return card;
  }

  const places = new WeakMap();
  function noticeMoves() {
    for (const card of cards.values()) {
      if (places.get(card) !== card.element.offsetTop) card.unsteady();
      places.set(card, card.element.offsetTop);
    }
  }

  const resized = new ResizeObserver(noticeMoves);
  resized.observe(document.body);
  const ticker = setInterval(() => cards.forEach((card) => card.tick()), 1000);
  signal.addEventListener("abort", () => {
    resized.disconnect();
    clearInterval(ticker);
  });
  document.addEventListener("keydown", (event) => moveFocus(list, event), { signal });

  return {
    elements: [heading("To review", about), h("section", list, nothing, pages.element, keys), missed],
    topics: ["requests"],
    refresh(waiting) {
      about.textContent = waiting > 0 ? `${plural(waiting, "request")}, oldest first. Silence is a no.` : "All that waits for your answer, from every agent.";
      return load();
    },
  };
}

const key = (name) => [h("kbd", name), " "];

// showCards hands the focus on only from a card that was answered here. If it was answered elsewhere,
// a key that was meant for it must not reach the next.
function showCards(list, cards) {
  const focused = document.activeElement.closest(".card");
  const index = [...list.children].indexOf(focused);
  showList(list, cards.map((card) => card.request.id), (id) => id, (id) => cards.find((card) => card.request.id === id).element);
  if (index >= 0 && !focused.isConnected && focused.classList.contains("answered")) {
    (list.children[index] ?? list.lastElementChild)?.focus({ preventScroll: true });
  }
}

function moveFocus(list, event) {
  const step = { j: 1, k: -1 }[event.key];
  if (!step || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("form, dialog")) return;
  const index = [...list.children].indexOf(event.target.closest(".card"));
  list.children[Math.max(index + step, 0)]?.focus();
}

function missedRow(request) {
  const review = h("button.small", {
    "aria-label": `Review ${request.text}`, onclick: () => showCard(request).catch(complain),
  }, "Review");
  return h("li.row", h("div.what", h("code", request.text), h("p.muted.small", request.agent)), review);
}
