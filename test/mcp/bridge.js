// Lets a test drive the official MCP client. usage: bridge.js KOLU legacy|auto
//
// Each line of input is [name, ...arguments] for one of the functions below, and gets one line back:
// {value} or {error}. The client itself holds each tool's result to its output schema.
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";

const [command, mode] = process.argv.slice(2);
const client = new Client({ name: "kolu-tests", version: "1" }, { versionNegotiation: { mode } });
const validator = new AjvJsonSchemaValidator();
const updated = [], faults = [], streams = new Map();

client.onerror = (error) => faults.push(String(error));
client.setNotificationHandler("notifications/resources/updated", ({ params }) => updated.push(params.uri));
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));
const stateless = client.getProtocolEra() === "modern";

const functions = {
  about: () => ({
    revision: client.getNegotiatedProtocolVersion(),
    server: client.getServerVersion(),
    instructions: client.getInstructions(),
  }),
  tools: async () => (await client.listTools()).tools,
  resources: async () => (await client.listResources()).resources,
  templates: async () => (await client.listResourceTemplates()).resourceTemplates,
  fits: (schema, value) => validator.getValidator(schema)(value).valid,
  call: (name, input) => client.callTool({ name, arguments: input }, { timeout: 600_000 }),
  read: (uri) => client.readResource({ uri }),
  updated: () => updated.splice(0),
  faults: () => faults,

  async subscribe(uri) {
    if (stateless) streams.set(uri, await client.listen({ resourceSubscriptions: [uri] }));
    else await client.subscribeResource({ uri });
  },
  unsubscribe: (uri) => (stateless ? streams.get(uri).close() : client.unsubscribeResource({ uri })),

  // Make a call, cancel it at its first report of progress, and return that.
  cancelOnProgress: (name, input) => new Promise((resolve, reject) => {
    const stop = new AbortController();
    const onprogress = (progress) => {
      resolve(progress);
      stop.abort();
    };
    client.callTool({ name, arguments: input }, { signal: stop.signal, onprogress })
      .then(() => reject(new Error("the call ended")), reject);
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...args] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ value: (await functions[name](...args)) ?? null }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await client.close();
