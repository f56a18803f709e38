// Calls to the daemon, and the session's token, which stays in this module's memory.

const handover = "sayso-handover";
let token = "";

export class SignedOut extends Error {}

// session fires "end" once the daemon no longer takes the token.
export const session = new EventTarget();

export async function call(name, body = {}, signal = undefined) {
  const used = token;
  const response = await fetch(`api/${name}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${used}` },
    body: JSON.stringify(body),
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new Error("sayso does not answer; check it with `sayso status`");
  });
  const answer = await response.json();
  if (response.status === 401) {
    if (used && used === token) forget();
    throw new SignedOut(answer.error);
  }
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function forget() {
  token = "";
  session.dispatchEvent(new Event("end"));
}

// signIn trades a passphrase, a link's code or a ticket for a session.
export async function signIn(way, secret, signal) {
  token = (await call(`sign-in/${way}`, { secret }, signal)).secret;
}

export async function signOut() {
  const secret = token;
  forget();
  await call("sign-out", { secret });
}

export const openSocket = () => new WebSocket(`ws://${location.host}/api/live`, ["sayso", token]);

// A reload hands the token to the next page through session storage, which a browser may write to
// disk. The next page spends it at once, and if none comes it lapses in half a minute.
addEventListener("pagehide", () => token && sessionStorage.setItem(handover, token));
addEventListener("pageshow", (event) => event.persisted && location.reload());

export async function resume() {
  const handed = sessionStorage.getItem(handover);
  sessionStorage.removeItem(handover);
  if (handed) await signIn("renew", handed).catch(() => {}); // it has lapsed, so the person signs in
  return token !== "";
}
