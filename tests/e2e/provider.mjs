/**
 * A real OpenID provider on loopback: `node provider.mjs PORT REDIRECT_URI`. Anyone signs in by typing a name.
 * For the names in `FAULTS` it signs an ID token with one claim that is wrong.
 */

import { generateKeyPairSync, sign } from "node:crypto";
import Provider from "oidc-provider";

const [port, redirect] = process.argv.slice(2);
const FAULTS = {
  "wrong-issuer": { iss: "https://other.example" },
  "wrong-audience": { aud: "other" },
  "wrong-nonce": { nonce: "other" },
  "wrong-expiry": { exp: 1_600_000_000 },
};

const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "desk", client_secret: "hunter2", redirect_uris: [redirect] }],
  jwks: { keys: [privateKey.export({ format: "jwk" })] },
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, name: sub, email: `${sub}@example.com`, email_verified: sub !== "unverified" }),
  }),
});

async function logIn(context) {
  const accountId = context.query.name;
  if (!accountId) {
    context.body = '<!doctype html><form><input name="name" aria-label="Name"><button>Continue</button></form>';
    return;
  }
  const grant = new provider.Grant({ accountId, clientId: "desk" });
  grant.addOIDCScope("openid email profile");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  context.redirect(await provider.interactionResult(context.req, context.res, result));
}

function withItsFault(token) {
  const [header, payload] = token.split(".");
  const claims = JSON.parse(Buffer.from(payload, "base64url"));
  if (!FAULTS[claims.sub]) return token;
  const signed = `${header}.${Buffer.from(JSON.stringify({ ...claims, ...FAULTS[claims.sub] })).toString("base64url")}`;
  return `${signed}.${sign("sha256", Buffer.from(signed), privateKey).toString("base64url")}`;
}

provider.use(async (context, next) => {
  if (context.path.startsWith("/interaction/")) return logIn(context);
  await next();
  if (context.body?.id_token) context.body.id_token = withItsFault(context.body.id_token);
});
provider.listen(Number(port), "127.0.0.1", () => console.log("ready"));
