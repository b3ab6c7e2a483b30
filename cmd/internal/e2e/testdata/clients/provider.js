// Usage: node provider.js, with the client's redirect URI as a line of input once the issuer is printed.
// Serves oidc-provider, a certified OpenID provider. Any login works, and is the account's
// email address. One that starts with "unverified" is so, and one with "staff" is in that group.
// @ts-check
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";

import Provider from "oidc-provider";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
console.log(`Issuer ${issuer}`);
const [redirect] = await once(createInterface({ input: process.stdin }), "line");

const provider = new Provider(issuer, {
  clients: [{ client_id: "wardroom", client_secret: "invented", redirect_uris: [redirect] }],
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  findAccount: (/** @type {unknown} */ _, /** @type {string} */ login) => ({
    accountId: login,
    claims: () => ({
      sub: login,
      name: login.split("@")[0],
      email: login,
      email_verified: !login.startsWith("unverified"),
      groups: login.startsWith("staff") ? ["staff"] : [],
    }),
  }),
});
server.on("request", provider.callback());
console.log("Ready");
