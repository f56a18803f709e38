// The socket on which the daemon says what has changed. Nothing is polled while it is open.

import { call, openSocket } from "./api.js";

let skew = 0;

// now is the time by the daemon's clock, which keeps the deadlines.
export const now = () => Date.now() + skew;

// follow reports updates, and whether the daemon is in reach, until the signal aborts.
export function follow({ onUpdate, onReach }, signal) {
  let pause = 0;
  const connect = () => {
    if (signal.aborted) return;
    const socket = openSocket();
    const close = () => socket.close();
    signal.addEventListener("abort", close);
    // A browser may keep a page that was left, with its socket, and the session must lapse even so.
    addEventListener("pagehide", close);
    socket.onmessage = ({ data }) => {
      const update = JSON.parse(data);
      skew = Date.parse(update.now) - Date.now();
      pause = 0;
      onReach(true);
      onUpdate(update);
    };
    socket.onclose = async () => {
      signal.removeEventListener("abort", close);
      removeEventListener("pagehide", close);
      // A socket does not say why it closed. A call does, and ends the session if that is why.
      await call("queue", {}, signal).catch(() => signal.aborted || onReach(false));
      pause = Math.min(2 * pause + 250, 5000);
      setTimeout(connect, pause);
    };
  };
  connect();
}
