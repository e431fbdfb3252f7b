// A real OpenID provider on loopback, for the tests of signing in.
//
// It reads its settings as a line of JSON, and prints its URL. Each later line replaces them, as
// when keys are rotated. Its login page takes any account of the settings, with no password.

import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";

const LOGIN_PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>Account <input name="account"></label><button>Continue</button></form>`;

function configured(issuer, { accounts, clients, keys }) {
  return new Provider(issuer, {
    clients,
    jwks: { keys },
    cookies: { keys: ["for the tests only"] },
    claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
    pkce: { required: () => true },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    extraTokenClaims: (_, token) => accounts[token.accountId],
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        useGrantedResource: () => true,
        getResourceServerInfo: (_, audience) => ({ audience, scope: "", accessTokenFormat: "jwt" }),
      },
    },
  });
}

async function interact(provider, request, response) {
  const { params } = await provider.interactionDetails(request, response);
  if (request.method === "GET") {
    return response.writeHead(200, { "Content-Type": "text/html" }).end(LOGIN_PAGE);
  }
  const accountId = new URLSearchParams(await text(request)).get("account");
  if (!accountId) {
    return provider.interactionFinished(request, response, { error: "access_denied" });
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

let provider;
let handle;
const server = createServer((request, response) => {
  if (request.url.startsWith("/interaction/")) interact(provider, request, response);
  else handle(request, response);
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const issuer = `http://127.0.0.1:${server.address().port}`;
console.info = console.warn = () => {};
console.log(issuer);
for await (const line of createInterface({ input: process.stdin })) {
  provider = configured(issuer, JSON.parse(line));
  handle = provider.callback();
  console.log("ready");
}
process.exit();
