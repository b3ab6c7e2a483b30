// Usage: node oauth.js URL
// Connects the official TypeScript SDK with nothing but the URL. It prints the
// address that a browser must open, and then the ticket that it has made.
// @ts-check
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const callback = createServer((_, response) => response.end("Connected")).listen(0, "127.0.0.1");
await once(callback, "listening");
const redirectUrl = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (callback.address()).port}/callback`;

/** @type {{client?: any, tokens?: any, verifier: string}} */
const kept = { verifier: "" };
/** @type {import("@modelcontextprotocol/sdk/client/auth.js").OAuthClientProvider} */
const authProvider = {
  redirectUrl,
  clientMetadata: { client_name: "TypeScript SDK", redirect_uris: [redirectUrl] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => void (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => void (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => void (kept.verifier = verifier),
  redirectToAuthorization: (address) => console.log(`Open ${address}`),
};
const transport = () => new StreamableHTTPClientTransport(new URL(process.argv[2]), { authProvider });
const client = new Client({ name: "wardroom-test", version: "1" });

const first = transport();
const answered = once(callback, "request");
await assert.rejects(client.connect(first), UnauthorizedError);
const [request] = await answered;
await first.finishAuth(new URL(request.url, redirectUrl).searchParams.get("code") ?? "");
await client.connect(transport());

// Without its access token, the SDK must refresh within its session.
const spent = kept.tokens.refresh_token;
kept.tokens.access_token = "wra_lost";
const result = await client.callTool({ name: "create_ticket", arguments: { title: "From the SDK" } });
assert.notEqual(kept.tokens.refresh_token, spent);
console.log(`Made ${JSON.stringify(result.structuredContent)}`);
process.exit(0);
