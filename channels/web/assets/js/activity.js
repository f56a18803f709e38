// Activity: the chart, the rules that ask most often, and the log with its filters.

import { call } from "./api.js";
import { chart, slots } from "./chart.js";
import { fill, h, keepFocus, oneAtATime, showList } from "./dom.js";
import { entryRow } from "./entry.js";
import { number, outcomeName } from "./format.js";
import { now } from "./live.js";
import { complain, empty, heading, segments } from "./widgets.js";

const periods = [{ value: 1, name: "24 hours" }, { value: 7, name: "7 days" }, { value: 30, name: "30 days" }];
const outcomes = ["allowed", "approved", "refused", "blocked", "timed_out", "stopped", "withdrawn", "undeliverable", "changed"];
const pageSize = 50;
// A busy agent writes to the log all the time, and a list that never holds still cannot be read.
const refreshPause = 1000;

export function activityView(signal) {
  const log = logSection(signal);
  const trends = trendsSection(signal, log.offerAgents);
  const refresh = oneAtATime(async () => {
    await Promise.all([trends.load(), log.refresh()]);
    await new Promise((resolve) => setTimeout(resolve, refreshPause));
  });
  return {
    elements: [heading("Activity", "Every action and change of access, with its result.", trends.picker), trends.elements, log.element],
    topics: ["log"],
    refresh,
  };
}

function trendsSection(signal, offerAgents) {
  let days = 7;
  const picker = h("div");
  const tiles = h("div.tiles");
  const ruleRows = h("ol.panel.rows");
  const rules = h("section", { hidden: true }, h("h2", "Rules that ask most often"), ruleRows);

  const load = oneAtATime(async () => {
    const starts = slots(days, now());
    const trends = await call("trends", { since: new Date(starts[0]) }, signal);
    fill(tiles, chart(starts, trends.hours));
    fill(ruleRows, trends.rules.map((rule) => ruleRow(rule, trends.rules[0].asked)));
    rules.hidden = trends.rules.length === 0;
    offerAgents(trends.agents);
  });
  const showPicker = () => keepFocus(picker, () => fill(picker, segments("Period", periods, days, (chosen) => {
    days = chosen;
    showPicker();
    load().catch(complain);
  })));
  showPicker();
  return { picker, elements: [tiles, rules], load };
}

function ruleRow({ id, sentence, asked }, most) {
  return h("li.row.rule", h("code", id), h("span.what.muted.small.clipped", { title: sentence }, sentence),
    h("span.meter", { "--share": asked / most }), h("strong", number(asked)));
}

function logSection(signal) {
  let entries = [];
  let before = 0;
  let paged = false;
  let fetching = new AbortController();
  const option = (value, name) => h("option", { value }, name);
  const search = h("input", { type: "search", placeholder: "Search the log", "aria-label": "Search the log" });
  const agent = h("select", { "aria-label": "Agent" });
  const outcome = h("select", { "aria-label": "Outcome" }, option("", "Any outcome"), outcomes.map((name) => option(name, outcomeName(name))));
  const rows = h("div.panel.rows");
  const nothing = empty("No entries", "Nothing in the log matches.");
  const searching = h("p.progress", { role: "status" });
  const older = h("button", { hidden: true, onclick: () => fetchPage(true).catch(complain) }, "Show older");

  // The daemon reads a stretch of the log in each call, so a rare word takes several.
  async function fetchPage(continuing) {
    fetching.abort();
    fetching = new AbortController();
    const until = AbortSignal.any([signal, fetching.signal]);
    const query = { search: search.value, agent: agent.value, outcome: outcome.value };
    let found = continuing ? entries : [];
    let from = continuing ? before : 0;
    const wanted = found.length + pageSize;
    paged = continuing;
    for (let more = true; more; ) {
      const page = await call("activity", { ...query, before: from }, until);
      found = entries = [...found, ...page.entries];
      from = before = page.before;
      more = before > 0 && entries.length < wanted;
      showList(rows, entries, (entry) => entry.id, entryRow);
      searching.textContent = more ? "Searching older entries…" : "";
      older.hidden = more || before === 0;
      nothing.hidden = more || entries.length > 0;
    }
  }

  const filters = h("form.filters", {
    role: "search", oninput: () => fetchPage(false).catch(complain), onsubmit: (event) => event.preventDefault(),
  }, search, agent, outcome);
  // The list holds still while it is searched, paged or opened.
  const inUse = () => paged || search.value !== "" || rows.querySelector("[open]") !== null;
  const refresh = async () => inUse() || fetchPage(false);
  rows.addEventListener("toggle", () => refresh().catch(complain), { capture: true });
  return {
    element: h("section", h("h2", "Log"), filters, rows, nothing, searching, h("div.actions.pager", older)),
    refresh,
    offerAgents(agents) {
      showList(agent, [{ name: "", label: "Any agent" }, ...agents], ({ name }) => name, ({ name, label }) => option(name, label));
    },
  };
}
