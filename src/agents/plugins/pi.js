import { judge } from "./bridge.js";

/**
 * @typedef {object} Context
 * @property {string} cwd
 * @property {boolean} hasUI
 * @property {AbortSignal} [signal]
 * @property {{ getSessionId(): string }} sessionManager
 * @property {{ confirm(title: string, message: string): Promise<boolean> }} ui
 */

/**
 * @param {{ toolName: string, input: { command?: string } }} event
 * @param {Context} context
 * @returns {Promise<{ block: true, reason?: string } | undefined>}
 */
async function beforeTool({ toolName, input }, { cwd, hasUI, signal, sessionManager, ui }) {
  const call = { tool: toolName, arguments: input, cwd, session: sessionManager.getSessionId(), attended: hasUI };
  const { decision, reason, command } = await judge(call, signal);
  if (decision !== "allow" && decision !== "ask") return { block: true, reason };
  if (decision === "ask" && !(await ui.confirm("Allow this call?", reason ?? ""))) {
    return { block: true, reason: "vetsh: denied: the user said no. Do not retry it." };
  }
  if (command !== undefined) input.command = command;
  return undefined;
}

/** @param {{ on(event: "tool_call", handler: typeof beforeTool): void }} pi */
export default function vetsh(pi) {
  pi.on("tool_call", beforeTool);
}
