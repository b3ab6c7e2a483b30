// Usage: node tickets.js mcp|sse, with WARDROOM_URL and WARDROOM_TOKEN set.
// Takes two tickets through their life with the official TypeScript SDK, and
// prints their ids as JSON. The token must be bound to a workspace.
// @ts-check
import assert from "node:assert/strict";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

/** @typedef {import("@modelcontextprotocol/sdk/types.js").CallToolResult} CallToolResult */
/** @typedef {{ticket_id: string, title: string, status: string, priority: string, labels?: string[]}} Ticket */

const route = process.argv[2];
const Transport = route === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
const client = new Client({ name: "wardroom-test", version: "1" });

/**
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @returns {Promise<CallToolResult & {text: string}>}
 */
async function attempt(name, args) {
  const result = /** @type {CallToolResult} */ (await client.callTool({ name, arguments: args }));
  const [first] = result.content;
  assert(first.type === "text");
  return { ...result, text: first.text };
}

/**
 * @template T
 * @param {string} name
 * @param {Record<string, unknown>} args
 * @returns {Promise<T>}
 */
async function call(name, args) {
  const { isError, text } = await attempt(name, args);
  assert(!isError, `${name}: ${text}`);
  return JSON.parse(text);
}

await client.connect(
  new Transport(new URL(`/${route}`, process.env.WARDROOM_URL), {
    requestInit: { headers: { Authorization: `Bearer ${process.env.WARDROOM_TOKEN}` } },
  }),
);
try {
  // The SDK validates every tool's declaration as it lists them.
  const { tools } = await client.listTools();
  assert(tools.some((tool) => tool.name === "create_ticket"));

  /** @type {Ticket} */
  const { ticket_id } = await call("create_ticket", { title: "Fix login" });
  /** @type {Ticket} */
  const { ticket_id: blocked } = await call("create_ticket", { title: `Release over /${route}` });
  const title = `Fix the login page ✓ over /${route}`;
  await call("update_ticket", { ticket_id, title, status: "inProgress", priority: 2, add_labels: ["auth"] });
  await call("ticket_relation", { ticket_id, related_ticket_id: blocked, relation: "blocking" });
  await call("close_ticket", { ticket_id, output: { fixed: true } });

  /** @type {Ticket} */
  const ticket = await call("get_ticket", { ticket_id });
  assert.deepEqual([ticket.title, ticket.status, ticket.priority, ticket.labels], [title, "done", "high", ["auth"]]);
  /** @type {{relations: {relation: string, related_ticket_id: string}[]}} */
  const { relations } = await call("list_ticket_relations", { ticket_id: blocked });
  assert.deepEqual(relations.map((r) => [r.relation, r.related_ticket_id]), [["blocked_by", ticket_id]]);
  /** @type {{tickets: Ticket[]}} */
  const { tickets } = await call("list_tickets", { status: "done" });
  assert.equal(tickets[0].ticket_id, ticket_id);

  const refused = await attempt("update_ticket", { ticket_id, status: "open" });
  assert(refused.isError, "a closed ticket was reopened");

  console.log(JSON.stringify({ closed: ticket_id, blocked }));
} finally {
  await client.close();
}
