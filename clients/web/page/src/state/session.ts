/** This browser's login, and the server's few HTTP routes. */
import { signal } from "@preact/signals";

/** What the server asks for, once it has refused this browser's cookie. */
export const challenge = signal<{ needsCode: boolean } | undefined>(undefined);

/** Throws an Error whose message can be shown. */
export async function request(method: string, path: string, body?: URLSearchParams): Promise<Response> {
  const response = await fetch(path, { method, body }).catch(() => {
    throw new Error("kolu web is out of reach");
  });
  if (response.status === 401) {
    challenge.value ??= { needsCode: response.headers.get("WWW-Authenticate")?.includes("code") ?? false };
  }
  if (!response.ok) throw new Error((await response.text()).trim() || response.statusText);
  return response;
}

export async function logIn(token: string, code: string): Promise<void> {
  await request("POST", "/login", new URLSearchParams({ token, code }));
  location.replace("/");
}

export async function logOut(): Promise<void> {
  await request("POST", "/logout");
  location.replace("/");
}
