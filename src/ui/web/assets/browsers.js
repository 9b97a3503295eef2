// The list of paired browsers.

import { call } from "./api.js";
import { button, fill, find, make, tell } from "./dom.js";
import { ownId } from "./pairing.js";
import { refresh } from "./queue.js";
import { ticking } from "./time.js";

/** @import { Browser } from "./types.js" */

export async function refreshBrowsers() {
  if (!find("browsers-section", HTMLDetailsElement).open) return;
  await call("browsers", {}).then((browsers) => fill(find("browsers"), ...browsers.map(row)), tell);
}

/** @param {Browser} browser */
function row({ id, name, lastVisit }) {
  const isOwn = id === ownId();
  const remove = button("Remove", "", async () => {
    try {
      await call("unpair", { id });
      tell(`Removed ${isOwn ? "this browser" : name}. The link has changed too.`);
      await (isOwn ? refresh() : refreshBrowsers());
      find("browsers-section").querySelector("summary")?.focus();
    } catch (error) {
      tell(error);
    }
  });
  remove.ariaLabel = isOwn ? "Remove this browser" : `Remove ${name}`;
  const about = isOwn ? ["this browser"] : ["opened ", ticking(lastVisit, "ago")];
  return make(
    "li",
    "browser",
    make("div", "entry", make("span", "", name), make("span", "small muted", ...about)),
    remove,
  );
}

find("browsers-section").ontoggle = refreshBrowsers;
