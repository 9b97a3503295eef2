// Getting in: pairing by the link, and signing in from then on. ../pairing.rs explains the steps.

import { post, Refusal, Unreachable } from "./http.js";
import { recall, remember } from "./storage.js";

/** Each list is tried in order, since every browser also names those that it descends from. */
const BROWSERS = {
  Edg: "Edge",
  Firefox: "Firefox",
  FxiOS: "Firefox",
  Chrom: "Chrome",
  CriOS: "Chrome",
  Safari: "Safari",
};
const SYSTEMS = {
  iPhone: "iPhone",
  iPad: "iPad",
  Android: "Android",
  Mac: "macOS",
  Windows: "Windows",
  Linux: "Linux",
};

/**
 * A link that is yet to be used, with the secret that this browser will keep.
 * @type {{ link: string, secret: string } | undefined}
 */
let invitation;

/**
 * Keeps the secret from a link, and says whether it held one.
 * @param {string} text
 */
export function takeLink(text) {
  const link = text.match(/(?:^|#)\s*([0-9a-f]{32})\b/)?.[1];
  if (link) invitation = { link, secret: randomText() };
  return link !== undefined;
}

export function ownId() {
  return recall("pairing")?.split(" ")[0];
}

/**
 * Gets a pass for the other calls.
 * @param {number} patience
 * @returns {Promise<string>}
 */
export async function signIn(patience) {
  const step = (/** @type {object} */ body) => post("pairing", body, { patience });
  const [id, secret] = recall("pairing")?.split(" ") ?? [];
  if (id && secret) {
    try {
      // Over plain HTTP on a network, a browser has no hash function, and no secret is safe anyway.
      if (isSecureContext) {
        const challenge = randomText();
        const { proof } = await step({ step: "hello", id, challenge });
        if (proof !== (await sha256(`${await sha256(secret)} ${await sha256(challenge)}`))) throw new Unreachable(true);
      }
      return (await step({ step: "sign-in", id, secret })).pass;
    } catch (error) {
      if (!(invitation && error instanceof Refusal)) throw error;
    }
  }
  if (!invitation) throw new Refusal(401, "This browser is not paired yet.");
  const used = invitation;
  const paired = await step({ step: "pair", ...used, name: ownName() });
  remember("pairing", `${paired.id} ${used.secret}`);
  invitation = undefined;
  return paired.pass;
}

/** 128 random bits. */
export function randomText() {
  return hexadecimal(crypto.getRandomValues(new Uint8Array(16)));
}

/** @param {string} text */
async function sha256(text) {
  return hexadecimal(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))));
}

/** @param {Uint8Array} bytes */
function hexadecimal(bytes) {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

function ownName() {
  const among = (/** @type {Record<string, string>} */ names) =>
    Object.entries(names).find(([sign]) => navigator.userAgent.includes(sign))?.[1];
  return [among(BROWSERS) ?? "A browser", among(SYSTEMS)].filter(Boolean).join(" on ");
}
