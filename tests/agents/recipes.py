"""What each agent needs to run offline against the scripted model. Nothing here attaches vetsh: `vetsh setup` does."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path

HOME = Path("/home/dev")
WORK = HOME / "project"
PORT = 8399
URL = f"http://127.0.0.1:{PORT}"
MCP = str(HOME / "mcp_server.py")


@dataclass
class Recipe:
    program: str  # below the folder of installed agents
    arguments: list
    env: dict
    files: dict
    shell: object  # from a command to a call
    write: object = None  # from a path to a call
    mcp: str = ""  # what the model calls the tool `echo_note` of the server `my-notes`
    workdir: str = ""  # the argument with which the model picks a directory
    keys: dict = field(default_factory=dict)  # what to type when the screen asks
    modes: tuple = ("hook", "shell")
    leaves_sandbox: dict = field(default_factory=dict)  # with its own sandbox on, the arguments that ask to leave it


def put(path, content, mode=0o644):
    path = HOME / path
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2))
    path.chmod(mode)


KEY = "sk-ant-dummy-00000000000000000000"
OPENAI = {"baseURL": f"{URL}/v1", "apiKey": "dummy"}
CODEX_CONFIG = f"""
model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
approval_policy = "never"
analytics.enabled = false
features = {{ daemon_auto_start = false, daemon_updates = false, plugins = false, apps = false }}
projects."{WORK}".trust_level = "trusted"
model_providers.mock = {{ name = "mock", base_url = "{URL}/v1", env_key = "MOCK_KEY", wire_api = "responses" }}
mcp_servers.my-notes = {{ command = "{MCP}", required = true }}
"""
KIMI_CONFIG = f"""
default_model = "mock"
telemetry = false
providers.mock = {{ type = "openai", base_url = "{URL}/v1", api_key = "dummy" }}
models.mock = {{ provider = "mock", model = "mock", max_context_size = 200000 }}
"""

# fmt: off
RECIPES = {
    "claude": Recipe(
        "claude/node_modules/@anthropic-ai/claude-code-linux-x64/claude",
        ["go", "-p", "--permission-mode", "bypassPermissions"],
        {"ANTHROPIC_BASE_URL": URL, "ANTHROPIC_API_KEY": KEY, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
        {".claude/settings.json": {"skipDangerousModePermissionPrompt": True},
         ".claude.json": {"hasCompletedOnboarding": True, "projects": {str(WORK): {"hasTrustDialogAccepted": True}},
                          "customApiKeyResponses": {"approved": [KEY[-20:]], "rejected": []},
                          "mcpServers": {"my-notes": {"type": "stdio", "command": MCP}}}},
        lambda text: ("Bash", {"command": text, "description": "test"}),
        lambda path: ("Write", {"file_path": str(WORK / path), "content": "text"}),
        "mcp__my-notes__echo_note"),
    "codex": Recipe(
        "codex/node_modules/.bin/codex", ["exec", "--skip-git-repo-check", "go"], {"MOCK_KEY": "dummy"},
        {".codex/config.toml": CODEX_CONFIG},
        lambda text: ("exec_command", {"cmd": text}),
        lambda path: ("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+text\n*** End Patch\n"),
        "mcp__my_notes/echo_note", "workdir", modes=("hook",)),
    "gemini": Recipe(
        "gemini/node_modules/.bin/gemini",
        ["-m", "gemini-2.5-pro", "-p", "go", "--approval-mode", "yolo", "--include-directories", str(HOME / "other")],
        {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": URL},
        {".gemini/settings.json": {"security": {"auth": {"selectedType": "gemini-api-key"}},
                                   "privacy": {"usageStatisticsEnabled": False},
                                   "general": {"enableAutoUpdate": False}, "model": {"disableLoopDetection": True},
                                   "mcpServers": {"my-notes": {"command": MCP}}},
         ".gemini/trustedFolders.json": {str(HOME): "TRUST_FOLDER"}},
        lambda text: ("run_shell_command", {"command": text}),
        lambda path: ("write_file", {"file_path": path, "content": "text"}),
        "mcp_my-notes_echo_note", "dir_path"),
    "opencode": Recipe(
        "opencode/node_modules/opencode-linux-x64/bin/opencode", ["run", "go"],
        {"npm_config_offline": "true",
         **{f"OPENCODE_DISABLE_{x}": "1" for x in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")}},
        {".config/opencode/opencode.json": {
            "model": "mock/mock", "permission": "allow", "mcp": {"my-notes": {"type": "local", "command": [MCP]}},
            "provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": OPENAI,
                                  "models": {"mock": {"tool_call": True}}}}}},
        lambda text: ("bash", {"command": text}),
        lambda path: ("write", {"filePath": str(WORK / path), "content": "text"}),
        "my-notes_echo_note", "workdir"),
    "pi": Recipe(
        "pi/node_modules/.bin/pi", ["--provider", "mock", "--model", "mock", "-p", "go"],
        {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"},
        {".pi/agent/models.json": {"providers": {"mock": {"baseUrl": f"{URL}/v1", "api": "openai-completions",
                                                          "apiKey": "dummy", "models": [{"id": "mock"}]}}},
         ".pi/agent/trust.json": {str(WORK): True},
         ".pi/agent/mcp.json": {"mcpServers": {"my-notes": {"command": MCP, "exposure": "direct"}}}},
        lambda text: ("bash", {"command": text}),
        lambda path: ("write", {"path": f"@{path}", "content": "text"}),
        "mcp__my_notes__echo_note"),
    "copilot": Recipe(
        "copilot/node_modules/@github/copilot-linux-x64/copilot", ["-p", "go", "--allow-all"],
        {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_MODEL": "mock",
         "COPILOT_PROVIDER_BASE_URL": f"{URL}/v1", "COPILOT_PROVIDER_API_KEY": "dummy"},
        {".copilot/config.json": {"trusted_folders": [str(WORK)]},
         ".copilot/mcp-config.json": {"mcpServers": {"my-notes": {"type": "local", "command": MCP, "args": [],
                                                                  "tools": ["*"]}}}},
        lambda text: ("bash", {"command": text, "description": "test"}),
        lambda path: ("create", {"path": str(WORK / path), "file_text": "text"}),
        "my-notes-echo_note", modes=("hook",)),
    "qwen": Recipe(
        "qwen/node_modules/.bin/qwen",
        ["-p", "go", "--approval-mode", "yolo", "--include-directories", str(HOME / "other")],
        {"OPENAI_BASE_URL": f"{URL}/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "mock"},
        {".qwen/settings.json": {"security": {"auth": {"selectedType": "openai"}},
                                 "privacy": {"usageStatisticsEnabled": False},
                                 "general": {"enableAutoUpdate": False}, "model": {"skipLoopDetection": True},
                                 "mcpServers": {"my-notes": {"command": MCP}}}},
        lambda text: ("run_shell_command", {"command": text, "is_background": False}),
        lambda path: ("write_file", {"file_path": str(WORK / path), "content": "text"}),
        "mcp__my-notes__echo_note", "directory", modes=("hook",)),
    "kimi": Recipe(
        "kimi/node_modules/.bin/kimi", ["-p", "go"], {},
        {".kimi-code/config.toml": KIMI_CONFIG, ".kimi-code/mcp.json": {"mcpServers": {"my-notes": {"command": MCP}}}},
        lambda text: ("Bash", {"command": text}),
        lambda path: ("Write", {"path": path, "content": "text"}),
        "mcp__my-notes__echo_note", "cwd", modes=("hook",)),
    "droid": Recipe(
        "droid/node_modules/@factory/cli-linux-x64/bin/droid",
        ["exec", "--skip-permissions-unsafe", "--model", "custom:mock-0", "go"],
        {"FACTORY_AIRGAP_ENABLED": "1", "FACTORY_DISABLE_KEYRING": "1", "FACTORY_DROID_AUTO_UPDATE_ENABLED": "false"},
        {".factory/settings.json": {"customModels": [{"model": "mock", "displayName": "mock", "baseUrl": f"{URL}/v1",
                                                      "apiKey": "dummy", "provider": "generic-chat-completion-api"}]},
         ".factory/mcp.json": {"mcpServers": {"my-notes": {"type": "stdio", "command": MCP}}}},
        lambda text: ("Execute", {"command": text, "summary": "test", "riskLevel": "low", "riskLevelReason": "test"}),
        lambda path: ("Create", {"file_path": str(WORK / path), "content": "text"}),
        "my-notes___echo_note", modes=("hook",)),
    "aider": Recipe(
        "aider/bin/aider",
        ["--model", "openai/mock", "--edit-format", "diff", "--no-git", "--no-analytics", "--no-check-update",
         "--no-show-model-warnings", "--no-show-release-notes", "--no-fancy-input", "--no-pretty"],
        {"OPENAI_API_BASE": f"{URL}/v1", "OPENAI_API_KEY": "dummy", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}, {},
        lambda text: f"```bash\n{text}\n```\n",
        keys={r"(Run shell|Add command output).*\[Yes\]: $": "y\n", r"Add file.*\[Yes\]: $": "n\n", r"> $": "go\n"},
        modes=("shell",)),
}

# The same agents with their own sandboxes on, and their own prompts too.
RECIPES["claude+sandbox"] = replace(
    RECIPES["claude"], arguments=["go", "-p", "--permission-mode", "default"], modes=("hook",),
    files={**RECIPES["claude"].files,
           ".claude/settings.json": {"sandbox": {"enabled": True, "failIfUnavailable": True}}},
    leaves_sandbox={"dangerouslyDisableSandbox": True})
RECIPES["codex+sandbox"] = replace(
    RECIPES["codex"], files={".codex/config.toml": CODEX_CONFIG.replace("danger-full-access", "workspace-write")},
    leaves_sandbox={"sandbox_permissions": "require_escalated", "justification": "test"})
