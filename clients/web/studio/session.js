/** The server's token: from the address that the server printed, or asked for. Tabs share it. */

import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { field, hint } from "./widgets.js";

const KEY = "facewire.token";
const PRINTABLE = "[ -~]+";

/** Fires "change" when this tab or another signs in or out. */
export const session = new EventTarget();

export const token = () => localStorage.getItem(KEY) ?? "";

/** @param {string} value Empty to sign out. */
export function setToken(value) {
  localStorage.setItem(KEY, value);
  session.dispatchEvent(new Event("change"));
}

addEventListener("storage", ({ key }) => key === KEY && session.dispatchEvent(new Event("change")));

/**
 * The token in an address that ends in `#token=…`.
 * @param {string} address
 */
function tokenIn(address) {
  const given = new URLSearchParams(address.split("#")[1]).get("token");
  return given?.match(`^${PRINTABLE}$`)?.[0];
}

/** Takes a token out of the page's address, so that it is neither shown nor bookmarked. */
export function signInFromAddress() {
  const given = tokenIn(location.href);
  if (!given) return;
  history.replaceState(null, "", "#/live");
  setToken(given);
}

/** @type {Promise<boolean> | undefined} One dialog serves all that wait for it. */
let asking;

/**
 * Tells whether there is now another token to try.
 * @param {string} refused The token that the server did not accept.
 */
export async function signIn(refused) {
  if (token() && token() !== refused) return true;
  return (asking ??= askForToken(refused).finally(() => (asking = undefined)));
}

/** @param {string} refused */
async function askForToken(refused) {
  const input = h("input", {
    type: "password",
    required: true,
    pattern: PRINTABLE,
    autocomplete: "current-password",
  });
  const given = await ask(
    "Sign in",
    "Continue",
    refused && hint("The server did not accept that token. It may have been changed."),
    hint("Paste the address that “facewire serve” printed, or the token set as FACEWIRE_TOKEN."),
    field("Token", input),
  );
  const typed = input.value.trim();
  if (given) setToken(tokenIn(typed) ?? typed);
  return given;
}
