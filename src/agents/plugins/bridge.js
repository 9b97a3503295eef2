import { execFile } from "node:child_process";

const COMMAND = ["vetsh", "hook"];

/** @typedef {{ decision: "allow" | "ask" | "deny", reason?: string, command?: string }} Answer */

/**
 * Puts one tool call to vetsh. Whatever goes wrong, the answer is a denial.
 * If the answer has a `command`, that must run in place of the model's: it is how a command comes to be confined.
 * @param {{ tool: string, arguments: unknown, cwd: string, session: string, servers?: string[], attended?: boolean }} call
 * @param {AbortSignal} [signal]
 * @returns {Promise<Answer>}
 */
export async function judge(call, signal) {
  const [program = "", ...words] = COMMAND;
  try {
    /** @type {string} */
    const reply = await new Promise((resolve, reject) => {
      const hook = execFile(program, words, { signal }, (error, stdout) => (error ? reject(error) : resolve(stdout)));
      // A hook that stops reading has failed, and its exit status says so.
      hook.stdin?.on("error", () => {}).end(JSON.stringify({ ...call, rewrites: true }));
    });
    return JSON.parse(reply);
  } catch (error) {
    return { decision: "deny", reason: `vetsh: denied: the hook failed. Tell the user to run vetsh doctor. ${error}` };
  }
}
