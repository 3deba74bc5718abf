/** The login's key, stored in IndexedDB. Unlike a cookie, that storage belongs to one origin, port included, and is
 * never sent. The key is not extractable, so another program that later serves a page at this origin cannot read
 * it. */

interface Login {
  id: string;
  key: CryptoKey;
}

const [DATABASE, VERSION, STORE, ENTRY] = ["kolu", 1, "login", "current"] as const;
const ID_DIGITS = 8;

const bytesOf = (text: string) => new TextEncoder().encode(text);
const hexOf = (bytes: ArrayBuffer): string => Array.from(new Uint8Array(bytes), (byte) => byte.toString(16).padStart(2, "0")).join("");

export function signingKey(text: string): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", bytesOf(text), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
}

export async function sign(key: CryptoKey, text: string): Promise<string> {
  return hexOf(await crypto.subtle.sign("HMAC", key, bytesOf(text)));
}

function openDatabase(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open(DATABASE, VERSION);
    opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(new Error("the database cannot be opened"));
  });
}

/** The database is opened for each use, as a browser may close it under a page that it has suspended. */
async function transact(mode: IDBTransactionMode, act: (store: IDBObjectStore) => IDBRequest): Promise<unknown> {
  const database = await openDatabase();
  const transaction = database.transaction(STORE, mode);
  const request = act(transaction.objectStore(STORE));
  database.close(); // takes effect when the transaction ends
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(new Error("the transaction was aborted"));
  });
}

/** Where the browser refuses to store the login, it lasts as long as the page. */
let unsaved: Login | undefined;

/** Read each time, since another tab may have logged in or out. */
export async function loadLogin(): Promise<Login | undefined> {
  return unsaved ?? ((await transact("readonly", (store) => store.get(ENTRY)).catch(() => undefined)) as Login | undefined);
}

/** The server derives the same key and id from the secret. */
export async function saveLogin(secret: string): Promise<void> {
  const hash = hexOf(await crypto.subtle.digest("SHA-256", bytesOf(secret)));
  const login: Login = { id: hash.slice(0, ID_DIGITS), key: await signingKey(hash) };
  unsaved = await transact("readwrite", (store) => store.put(login, ENTRY)).then(() => undefined, () => login);
}

export async function forgetLogin(): Promise<void> {
  unsaved = undefined;
  await transact("readwrite", (store) => store.delete(ENTRY)).catch(() => undefined);
}
