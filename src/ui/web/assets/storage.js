// What this browser remembers. Unlike a cookie, it is for this port alone and is sent nowhere.

/** Where the browser's settings forbid storage, this serves until the page is closed. */
const fallback = new Map();

/**
 * @param {"pairing" | "notify"} name
 * @returns {string | null}
 */
export function recall(name) {
  try {
    return fallback.get(name) ?? localStorage.getItem(`vetsh-${name}`);
  } catch {
    return null;
  }
}

/**
 * @param {"pairing" | "notify"} name
 * @param {string} value
 */
export function remember(name, value) {
  try {
    localStorage.setItem(`vetsh-${name}`, value);
  } catch {
    fallback.set(name, value);
  }
}
