// One card, and the taps that answer it. The daemon decides what it says and which buttons it has.

import { call } from "./api.js";
import { drawBlock } from "./blocks.js";
import { fill, h, keepFocus } from "./dom.js";
import { countdown, outcomeName, sentence } from "./format.js";
import { now } from "./live.js";
import { showDialog, toast } from "./widgets.js";

// For this long after a card appears, moves or changes, it takes no yes: the click or key may have
// been meant for what was there before.
const steadyAfter = 600;

export class Card {
  #viewing;
  #drawn;
  #busy = false;
  #steadying;
  #onAnswered;
  #blocks = h("div.blocks");
  #controls = h("div.controls");
  #problem = h("p.problem", { role: "alert" });
  #left = h("span.pill.left", { role: "timer", hidden: true });
  #fuse = h("span.fuse", { hidden: true });

  // A request has an id, an agent and the start of its text.
  constructor(request, onAnswered) {
    this.request = request;
    this.#viewing = { id: request.id, unfolded: false, taps: [] };
    this.#onAnswered = onAnswered;
    this.element = h("article.card.panel", {
      tabindex: "0", "aria-label": `Request from ${request.agent}`, "data-request": request.id,
      onkeydown: (event) => this.#onKey(event),
    }, this.#fuse, this.#blocks, this.#left, this.#problem, this.#controls);
  }

  async load() {
    this.#draw(await call("card", this.#viewing));
  }

  unsteady() {
    this.element.classList.add("unsteady");
    clearTimeout(this.#steadying);
    this.#steadying = setTimeout(() => this.element.classList.remove("unsteady"), steadyAfter);
  }

  // tick shows the time that is left.
  tick() {
    const waits = this.#drawn?.outcome === "waiting";
    this.#left.hidden = this.#fuse.hidden = !waits;
    if (!waits) return;
    const deadline = Date.parse(this.#drawn.deadline);
    const left = Math.max(deadline - now(), 0);
    const urgent = left < 60_000;
    this.#left.textContent = countdown(Math.floor(left / 1000));
    this.#left.classList.toggle("warn", urgent);
    this.element.classList.toggle("urgent", urgent);
    this.#fuse.style.setProperty("--left", left / (deadline - Date.parse(this.#drawn.created)));
  }

  #draw(drawn) {
    if (JSON.stringify(drawn.blocks) !== JSON.stringify(this.#drawn?.blocks)) {
      fill(this.#blocks, drawn.blocks.map(drawBlock));
      this.unsteady();
    }
    this.#drawn = drawn;
    this.element.lang = drawn.lang || "en";
    this.#showButtons();
    this.tick();
  }

  #showButtons() {
    const { buttons, folded, unfold, note } = this.#drawn;
    const rows = (buttons ?? []).map((row) => h("div.actions", row.map((button) => this.#button(button))));
    if (folded) {
      const unfolder = h("button.primary", { "aria-keyshortcuts": "u", onclick: () => this.#send("card", { unfolded: true }) }, unfold);
      rows.unshift(h("div.actions", unfolder));
    }
    this.#setControls(note && h("p.note", note), rows.length > 0 && h("div.answers", rows));
  }

  // setControls leaves the focus in the card when the button that had it is gone.
  #setControls(...controls) {
    const focused = this.element.contains(document.activeElement);
    keepFocus(this.#controls, () => fill(this.#controls, controls));
    if (focused && !this.element.contains(document.activeElement)) this.element.focus({ preventScroll: true });
  }

  #button(button) {
    const press = () => {
      if (button.approves && this.element.classList.contains("unsteady")) return;
      if (button.prompt) this.#prompt(button);
      else this.#tap(button, "");
    };
    return h(`button.${button.style ?? ""}.${button.approves ? "approves" : ""}`, {
      "aria-keyshortcuts": button.key?.length === 1 ? button.key : undefined,
      "data-focus": button.data.replace("unpick", "pick"),
      onclick: press,
    }, button.label);
  }

  #prompt(button) {
    const { label, submit, cancel, most } = button.prompt;
    const words = h("textarea", { rows: "3", maxlength: most, required: true });
    const form = h("form.stack", {
      onsubmit: (event) => {
        event.preventDefault();
        this.#tap(button, words.value);
      },
      onkeydown: (event) => {
        if (event.isComposing) return;
        if (event.key === "Escape") this.#showButtons();
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
      },
    }, h("label", label, words), h("div.actions",
      h("button.primary", submit),
      h("button", { type: "button", onclick: () => this.#showButtons() }, cancel)));
    this.#setControls(form);
    words.focus();
  }

  #tap({ data }, words) {
    return this.#send("tap", { taps: [...this.#viewing.taps, { data, words }] });
  }

  async #send(name, change) {
    if (this.#busy) return;
    const viewing = { ...this.#viewing, ...change };
    this.element.ariaBusy = this.#busy = true;
    this.#problem.textContent = "";
    try {
      const drawn = await call(name, viewing);
      this.#viewing = viewing;
      this.#draw(drawn);
      if (drawn.answered) this.#announce(drawn);
    } catch (error) {
      this.#problem.textContent = sentence(error.message);
      // A card that was settled elsewhere is about to go, with its message.
      toast(this.#problem.textContent, "failed");
    } finally {
      this.element.ariaBusy = this.#busy = false;
    }
  }

  #announce({ outcome }) {
    const retry = this.#viewing.taps.at(-1).data.startsWith("retry:");
    toast(`${retry ? "One retry allowed" : outcomeName(outcome)}: ${this.request.text}`);
    this.element.classList.add("answered");
    this.#onAnswered?.();
  }

  #onKey(event) {
    if (event.repeat && event.target.matches("button")) event.preventDefault();
    if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("form")) return;
    const button = this.#controls.querySelector(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
    if (button) {
      event.preventDefault();
      button.click();
    }
  }
}

// showCard opens the card of a request that no longer waits.
export async function showCard(request) {
  const card = new Card(request);
  await card.load();
  const close = h("button", { autofocus: true, onclick: () => dialog.close() }, "Close");
  const dialog = showDialog("dialog.panel.wide", `Request from ${request.agent}`, card.element, h("div.actions", close));
}
