// Permissions: each agent's mode, the stops in force, and the grants.

import { call } from "./api.js";
import { h, oneAtATime, showList } from "./dom.js";
import { capitalized, clock, moment, plural } from "./format.js";
import { complain, confirmed, empty, heading, pager, segments, toast } from "./widgets.js";

// From the tightest to the loosest.
const modes = {
  strict: "Asks about everything but reading.",
  manual: "Asks about risky actions.",
  smart: "Asks about the risky actions that a model reviewer leaves open.",
  off: "Asks about nothing. Catastrophic commands are still blocked.",
};
const looseness = (mode) => Object.keys(modes).indexOf(mode);
const grantKinds = { always: "Always", task: "This task", session: "This session", retry: "One retry" };

export function permissionsView(signal) {
  let agents = [];
  const agentRows = h("ul.panel.rows");
  const stopRows = h("ul.panel.rows");
  const stops = h("section", { hidden: true }, h("h2", "Stopped"), stopRows);
  const grantRows = h("ul.panel.rows");
  const noGrants = empty("No grants", "Always, This task and This session each save one here.");

  const load = oneAtATime(async () => {
    const now = await call("permissions", { after: pages.after() }, signal);
    agents = now.agents;
    showList(agentRows, agents, (agent) => agent.name, (agent) => agentRow(agent, setMode));
    showList(stopRows, now.stops, (stop) => JSON.stringify(stop.scope), stopRow);
    showList(grantRows, now.grants, (grant) => grant.id, grantRow);
    pages.show(now.grants.at(-1)?.id, now.more);
    stops.hidden = now.stops.length === 0;
    noGrants.hidden = now.grants.length > 0;
  });
  const pages = pager(() => load().catch(complain));

  async function setMode(agent, mode) {
    const affected = agent.name ? [agent] : agents;
    const widens = affected.some((other) => looseness(mode) > looseness(other.mode));
    const consequence = modes[mode] + (agent.name ? "" : " This replaces each agent's own mode.");
    if (widens && !(await confirmed(`Set ${agent.label || "all agents"} to ${mode}?`, consequence, `Set to ${mode}`))) return;
    await call("mode", { agent: agent.name, mode }).catch(complain);
  }

  return {
    elements: [
      heading("Permissions", "What agents may do without asking you."),
      stops,
      h("section", h("h2", "Modes"), agentRows),
      h("section", h("h2", "Grants"), grantRows, noGrants, pages.element),
    ],
    topics: ["controls", "grants", "requests"],
    refresh: load,
  };
}

function agentRow(agent, setMode) {
  const name = agent.label || "All agents";
  const options = Object.entries(modes).map(([value, title]) => ({ value, title, name: capitalized(value) }));
  const stop = h("button.small.danger.toggle", {
    disabled: agent.stopped, "aria-label": `Stop ${name}`,
    onclick: () => call("stop", { agent: agent.name }).catch(complain),
  }, agent.stopped ? "Stopped" : "Stop");
  return h("li.row.agent-row",
    h("div.what", h("strong", h("bdi", name)), h("p.muted.small", modes[agent.mode])),
    segments(`Mode of ${name}`, options, agent.mode, (mode) => setMode(agent, mode)),
    stop);
}

function stopRow({ scope, label }) {
  const resume = h("button.small.toggle", {
    "aria-label": `Resume ${label}`, onclick: () => call("resume", scope).catch(complain),
  }, "Resume");
  return h("li.row", h("div.what", h("strong", capitalized(label)), h("p.muted.small", "Every action is denied until you resume.")), resume);
}

function grantRow(grant) {
  const history = [
    grant.uses > 0 ? `Used ${plural(grant.uses, "time")}, last ${moment(grant.last_used)}` : "Not used yet",
    `granted ${moment(grant.created)} by ${grant.by}`,
    grant.expires && `lapses at ${clock(grant.expires)}`,
  ];
  const withdraw = h("button.small.danger", {
    "aria-label": `Withdraw ${grant.covers}`, "data-focus": grant.id,
    onclick: () => call("grants/withdraw", { id: grant.id }).then(() => toast("Withdrawn. sayso will ask again."), complain),
  }, "Withdraw");
  return h("li.row.grant", h("div.what",
    h("div.who", h("strong", h("bdi", grant.agent)), " ", h(grant.kind === "always" ? "span.pill.good" : "span.pill.note", grantKinds[grant.kind])),
    h("p", h("code", grant.covers)),
    h("p.muted.small", history.filter(Boolean).join(" · "))), withdraw);
}
