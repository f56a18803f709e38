// Small parts that several views use.

import { SignedOut } from "./api.js";
import { byID, h } from "./dom.js";
import { outcomeName, sentence } from "./format.js";

const tones = {
  approved: "good", succeeded: "good", finished: "good",
  refused: "bad", blocked: "bad", failed: "bad", stopped: "bad",
  timed_out: "warn", undeliverable: "warn", missed: "warn",
  changed: "note", running: "note", queued: "note",
};

export const pill = (outcome) => h(`span.pill.${tones[outcome] ?? ""}`, outcomeName(outcome));

export const heading = (title, about, ...tools) => h("div.heading", h("div", h("h1", title), h("p", about)), tools);

export const empty = (title, ...advice) => h("p.empty", { hidden: true }, h("strong", title), advice);

// facts lists those of the pairs that have a value.
export function facts(pairs) {
  return h("dl.facts", Object.entries(pairs).map(([name, value]) => value && [h("dt", name), h("dd", value)]));
}

// segments is a row of buttons of which one is pressed.
export function segments(label, options, chosen, choose) {
  const button = ({ value, name, title }) => h("button", {
    "aria-pressed": String(value === chosen), "data-focus": `${label}/${value}`, value, title,
    onclick: () => choose(value),
  }, name);
  return h("div.segments", { role: "group", "aria-label": label }, options.map(button));
}

// pager steps through a list by the key of the last item on each page.
export function pager(turned) {
  const cursors = [""];
  let last = "";
  const turn = (step) => () => {
    step();
    turned();
    scrollTo(0, 0);
  };
  const previous = h("button", { hidden: true, onclick: turn(() => cursors.length > 1 && cursors.pop()) }, "Previous page");
  const next = h("button", { hidden: true, onclick: turn(() => cursors.at(-1) !== last && cursors.push(last)) }, "Next page");
  return {
    element: h("div.actions.pager", previous, next),
    after: () => cursors.at(-1),
    // show takes the last key of the page that was fetched. A page that has emptied gives way to the one before.
    show(lastKey, more) {
      if (!lastKey && cursors.length > 1) {
        cursors.pop();
        turned();
      }
      [last, previous.hidden, next.hidden] = [lastKey, cursors.length === 1, !more];
    },
  };
}

export function toast(text, kind = "") {
  const note = h(`p.${kind}`, text);
  byID("toasts").replaceChildren(note);
  setTimeout(() => note.remove(), kind ? 8000 : 3500);
}

// complain shows why something failed, unless the page is leaving it behind anyway.
export function complain(error) {
  if (!(error instanceof SignedOut) && error.name !== "AbortError") toast(sentence(error.message), "failed");
}

export function showDialog(selector, label, ...children) {
  const dialog = h(selector, { "aria-label": label, onclose: () => dialog.remove() }, children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

// confirmed asks before something that lets agents do more.
export function confirmed(question, consequence, verb) {
  return new Promise((resolve) => {
    const dialog = showDialog("dialog.panel", question, h("div.stack",
      h("h2", question),
      h("p.muted", consequence),
      h("div.actions",
        h("button", { onclick: () => dialog.close() }, "Cancel"),
        h("button.primary", { onclick: () => dialog.close("yes") }, verb))));
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}
