/** Logging this browser in, and proving that login for each request. clients/web/auth.h has the steps of a login, and
 * login_challenge.h the exchange before each request.
 *
 * newTicket() does that exchange. If the server does not know the login, it logs in with the ticket from the opened
 * address, if there is one. Failing that it sets `loginRequired`, and the page shows a form that calls logIn().
 *
 * Another program may have taken the port, so nothing of value is sent until the server has proved that it is kolu.
 * For the same reason, a refusal does not delete the stored login. */
import { signal } from "@preact/signals";
import { forgetLogin, loadLogin, saveLogin, sign, signingKey } from "./login-store";

const CHALLENGE_TIMEOUT_MS = 15_000;
const OUT_OF_REACH = "kolu web is out of reach";
const WRONG_TOKEN = "That token is wrong, or has been changed.";

/** The server has not shown that it has the key. */
export class ServerNotVerified extends Error {}

/** The server does not know the login. */
class NotLoggedIn extends Error {
  constructor(readonly needsCode: boolean) {
    super("this browser is not logged in");
  }
}

/** Set for as long as the server says that this browser has no login. */
export const loginRequired = signal<{ needsCode: boolean; problem: string } | undefined>(undefined);

export const tokenIn = (text: string): string | undefined => /token=(\w+)/.exec(text)?.[1];

/** The credentials in the address that was opened. The server replaces a right token by a ticket, unless a code is
 * needed too. */
export let givenToken = tokenIn(location.search);
let givenTicket = /^#ticket=(.+)/.exec(location.hash)?.[1];
if (givenToken || givenTicket) history.replaceState(null, "", "/");

function send(path: string, options: RequestInit): Promise<Response> {
  return fetch(path, options).catch(() => {
    throw new Error(OUT_OF_REACH);
  });
}

async function throwUnlessOk(response: Response): Promise<Response> {
  if (!response.ok) throw new Error((await response.text()).trim() || response.statusText);
  return response;
}

/** `login` is the id of the login that `key` belongs to. It is undefined if the key is the token, and empty if there is
 * no key. */
async function ticketFor(key: CryptoKey | undefined, login?: string): Promise<string> {
  const nonce = crypto.randomUUID();
  const body = new URLSearchParams({ nonce, ...(login !== undefined && { login }) });
  const response = await send("/challenge", { method: "POST", body, signal: AbortSignal.timeout(CHALLENGE_TIMEOUT_MS) });
  const answer = (await response.json().catch(() => null)) as { challenge?: unknown; proof?: unknown } | null;
  const needs = response.headers.get("WWW-Authenticate");
  if (response.status === 401 && needs?.startsWith("Kolu ")) throw new NotLoggedIn(needs.includes("code"));
  if (!response.ok) throw new Error(OUT_OF_REACH);

  const challenge = answer?.challenge;
  if (!key || typeof challenge !== "string" || answer?.proof !== (await sign(key, `server ${location.origin} ${nonce} ${challenge}`))) {
    throw new ServerNotVerified("another program is answering at kolu's address");
  }
  return `${login ?? ""}.${challenge}.${await sign(key, `page ${challenge}`)}`;
}

async function logInWithTicket(ticket: string, code = ""): Promise<void> {
  const response = await throwUnlessOk(await send("/login", { method: "POST", body: new URLSearchParams({ ticket, code }) }));
  await saveLogin(((await response.json()) as { secret: string }).secret);
}

/** Throws an Error whose message can be shown. */
export async function logIn(token: string, code: string): Promise<void> {
  if (!token) throw new Error(WRONG_TOKEN);
  const ticket = await ticketFor(await signingKey(token)).catch((error: unknown) => {
    throw error instanceof ServerNotVerified ? new Error(WRONG_TOKEN) : error;
  });
  await logInWithTicket(ticket, code);
  await newTicket(); // which clears loginRequired
}

/** The one attempt to log in with `givenTicket`, which all callers await. Resolves to its error message or "". */
let automaticLogin: Promise<string> | undefined;

/** A ticket for one request or one WebSocket. Throws an Error whose message can be shown. */
export async function newTicket(): Promise<string> {
  const login = await loadLogin();
  try {
    const ticket = await ticketFor(login?.key, login?.id ?? "");
    givenToken = givenTicket = automaticLogin = loginRequired.value = undefined;
    return ticket;
  } catch (error) {
    if (!(error instanceof NotLoggedIn)) throw error;
    if (givenTicket) automaticLogin ??= logInWithTicket(givenTicket).then(() => "", ({ message }: Error) => message);
    const problem = (await automaticLogin) ?? (givenToken && !error.needsCode ? WRONG_TOKEN : "");
    if ((await loadLogin())?.id !== login?.id) return newTicket(); // a login was made meanwhile, here or in another tab
    loginRequired.value ??= { needsCode: error.needsCode, problem };
    throw error;
  }
}

/** Call one of the server's HTTP routes. Throws an Error whose message can be shown. */
export async function request(method: string, path: string): Promise<Response> {
  return throwUnlessOk(await send(path, { method, headers: { "Kolu-Ticket": await newTicket() } }));
}

export async function logOut(): Promise<void> {
  await request("POST", "/logout");
  await forgetLogin();
  location.replace("/");
}
