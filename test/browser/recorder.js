// A web server that is not kolu, on the same host. It records all that it is sent, and can send that on to kolu.
import { once } from "node:events";
import http from "node:http";

/** It runs until `stop()` or the end of the test. `answer(request, response, body)` defaults to an empty page. */
export async function startRecorder(t, { port = 0, answer = (_, response) => response.end() } = {}) {
  const recorder = { requests: [], connections: 0 };
  const record = ({ method, url, headers }, body = "") => recorder.requests.push({ method, url, headers, body });
  const server = http.createServer({ maxHeaderSize: 1 << 20 }, async (request, response) => {
    const body = Buffer.concat(await request.toArray().catch(() => [])).toString();
    record(request, body);
    response.setHeader("Content-Type", "text/html");
    answer(request, response, body);
  });
  server.on("connection", () => recorder.connections++);
  server.on("upgrade", (request, socket) => {
    record(request);
    socket.destroy();
  });
  recorder.stop = () => new Promise((resolve) => {
    server.close(resolve); // which returns nothing in Node.js 18
    server.closeAllConnections();
  });
  t.after(recorder.stop);
  await once(server.listen(port, "127.0.0.1"), "listening");
  return Object.assign(recorder, { origin: `http://127.0.0.1:${server.address().port}` });
}

/** Gives the status, with Host and Origin set to kolu's own. */
function send(origin, { method, url, headers, body }) {
  const own = { host: new URL(origin).host, origin, "content-length": Buffer.byteLength(body) };
  return new Promise((resolve, reject) => {
    const request = http.request(origin + url, { method, headers: { ...headers, ...own }, agent: false });
    request.on("response", (response) => resolve(response.resume().statusCode));
    request.on("upgrade", (response, socket) => resolve(socket.destroy() && response.statusCode));
    request.on("error", reject).end(body);
  });
}

/**
 * Try recorded requests as logins: the headers of each on /hosts and /ws, and every long word in any of them as
 * a secret and as the token. Returns those that kolu did not answer with 401.
 */
export async function replay(requests, origin) {
  const words = new Set(JSON.stringify(requests).match(/[0-9a-f]{64}/g));
  const headerSets = new Map(requests.map(({ headers }) => [JSON.stringify(headers), headers]));
  const tries = [
    ...[...headerSets.values()].flatMap((headers) => ["/hosts", "/ws"].map((url) => ({ method: "GET", url, headers, body: "" }))),
    ...[...words].map((word) => ({ method: "GET", url: "/hosts", headers: { authorization: `Bearer ${word}` }, body: "" })),
    ...[...words].map((word) => ({ method: "POST", url: "/login", headers: {}, body: `token=${word}` })),
  ];
  const accepted = [];
  for (const each of tries) if ((await send(origin, each)) !== 401) accepted.push(each);
  return accepted;
}
