import { judge } from "./bridge.js";

const TICKET_LINE = "exec vetsh hook --ticket";

/**
 * @typedef {{ permission?: string | { bash?: string | Record<string, string> } }} Permissions
 * @typedef {Permissions & { mcp?: object, agent?: Record<string, Permissions | undefined> }} Settings
 */

/**
 * OpenCode judges each command of a call by itself, so with this the user's rules decide as if there were no ticket line.
 * @param {Permissions} [settings]
 */
function allowTicketLine({ permission } = {}) {
  if (typeof permission !== "object" || !permission.bash || permission.bash === "deny") return;
  const rules = typeof permission.bash === "string" ? { "*": permission.bash } : permission.bash;
  permission.bash = { ...rules, [`${TICKET_LINE} *`]: "allow" };
}

/** @param {{ directory: string }} project */
export async function Vetsh({ directory }) {
  /** @type {Settings} */
  let settings = {};
  return {
    /** @param {Settings} loaded */
    config: async (loaded) => {
      settings = loaded;
      [loaded, ...Object.values(loaded.agent ?? {})].forEach(allowTicketLine);
    },
    /**
     * @param {{ tool: string, sessionID: string }} input
     * @param {{ args?: { command?: string } }} output
     */
    "tool.execute.before": async ({ tool, sessionID }, { args = {} }) => {
      const servers = Object.keys(settings.mcp ?? {});
      const call = { tool, arguments: args, cwd: directory, session: sessionID, servers };
      const { decision, reason, command } = await judge(call);
      if (decision !== "allow") throw new Error(reason);
      if (command !== undefined) args.command = command;
    },
  };
}
