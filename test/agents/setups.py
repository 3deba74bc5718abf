"""What the rig knows of each real agent. To add one, put its package in package.json and an entry in SETUPS.

In an entry's files and variables, and in the files' names, these words are replaced:

    $URL           the mock model            $PROJECT       the folder that the agent is to trust
    $KEY           an API key                $PROJECT_HASH  the first 12 digits of its SHA-256
    $CACHE         a folder that the tests of one run share
"""
from __future__ import annotations

from dataclasses import dataclass, field

from mock_apis import Call, Json

QUESTION = {"question": "Which colour?", "header": "Colour",
            "options": [{"label": "Red", "description": "warm"}, {"label": "Blue", "description": "cold"}]}
DESCRIBED = {"description": "Create a file"}
CODEX_CONFIG = """\
model = "mock"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
analytics.enabled = false
features.daemon_updates = false
features.default_mode_request_user_input = true
[model_providers.mock]
name = "mock"
base_url = "$URL/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"
[projects."$PROJECT"]
trust_level = "trusted"
"""
OPENCODE_CONFIG: Json = {
    "model": "mock/mock", "autoupdate": False, "share": "disabled", "permission": {"bash": "ask"},
    "provider": {"mock": {"npm": "@ai-sdk/anthropic", "models": {"mock": {}},
                          "options": {"baseURL": "$URL/v1", "apiKey": "$KEY"}}}}
GROK_CONFIG = """\
cli.auto_update = false
models.default = "mock"
features.telemetry = false
permission.ask = ["Bash"] # it would run `touch` without asking
# The mock would take the requests of these for turns.
features.turn_summary = false
features.session_recap = false
features.title_refresh = false
[model.mock]
model = "mock"
base_url = "$URL/v1"
api_key = "$KEY"
"""


@dataclass
class Setup:
    kind: str  # kolu's name for the agent
    shell: Call  # of its shell tool, with no command yet
    question: Call | None  # asks QUESTION
    files: dict[str, str | Json] = field(default_factory=dict)  # by their paths under the home
    variables: dict[str, str] = field(default_factory=dict)
    command_key: str = "command"  # of the shell tool's input
    takes_list: bool = False  # of commands, under that key
    background: Json = field(default_factory=dict)  # the input that leaves a command running
    submit: str = "Submit"  # the choice that sends a question's answers, if it shows them first
    joins_prompts: bool = False  # it sends a prompt that has had no reply again, at the start of the next
    # The tests of test_conformance.py for what it lacks by its own design, each with the reason. This is no place
    # for what kolu does not yet do for it.
    cannot: dict[str, str] = field(default_factory=dict)

    def shell_call(self, command: str, background: bool = False) -> Call:
        return Call(self.shell.tool, {self.command_key: [command] if self.takes_list else command,
                                      **self.shell.input, **(self.background if background else {})})


def switches(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "1")


# By the command that starts the agent.
SETUPS = {
    "claude": Setup(
        "claude-code", Call("Bash", DESCRIBED),
        Call("AskUserQuestion", {"questions": [{**QUESTION, "multiSelect": False}]}),
        background={"run_in_background": True},
        files={".claude.json": {"hasCompletedOnboarding": True, "theme": "dark", "hasSeenAutoDefaultNudge": True,
                                "customApiKeyResponses": {"approved": ["$KEY"], "rejected": []},
                                "projects": {"$PROJECT": {"hasTrustDialogAccepted": True}}},
               ".claude/settings.json": {"permissions": {"defaultMode": "default"}}},
        variables={"ANTHROPIC_BASE_URL": "$URL", "ANTHROPIC_API_KEY": "$KEY",
                   **switches("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING",
                              "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL")}),
    "cline": Setup(
        "cline", Call("run_commands", {}),
        Call("ask_question", {"question": QUESTION["question"], "options": ["Red", "Blue"]}),
        command_key="commands", takes_list=True,
        files={
            ".cline/data/settings/providers.json": {
                "version": 1, "lastUsedProvider": "openai-compatible", "modes": {}, "providers": {"openai-compatible": {
                    "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual", "settings": {
                        "provider": "openai-compatible", "apiKey": "$KEY", "model": "mock", "baseUrl": "$URL/v1"}}}},
            ".cline/data/settings/global-settings.json": {"toolAutoApprove": False},
            ".cline/data/settings/cli-notices.json": {
                "shown": {"cline-cli-cline-pass-intro": True, "cline-cli-desktop-launch": True}}},
        variables=switches("CLINE_NO_AUTO_UPDATE", "CLINE_TELEMETRY_DISABLED")),
    "codex": Setup(
        "codex", Call("exec_command", {"sandbox_permissions": "require_escalated", "justification": "Create a file?"}),
        Call("request_user_input", {"questions": [{**QUESTION, "id": "colour"}]}),
        command_key="cmd",
        files={".codex/config.toml": CODEX_CONFIG,
               ".codex/app-server-daemon/settings.json": {"updater": {"autoUpdateEnabled": False}}},
        variables={"MOCK_API_KEY": "$KEY"}),
    "gemini": Setup(
        "gemini", Call("run_shell_command", DESCRIBED),
        Call("ask_user", {"questions": [{**QUESTION, "type": "choice"}]}),
        background={"is_background": True},
        files={".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False}, "telemetry": {"enabled": False},
            "model": {"name": "gemini-2.5-flash"}}},
        variables={"GOOGLE_GEMINI_BASE_URL": "$URL", "GEMINI_API_KEY": "$KEY"}),
    "opencode": Setup(
        "opencode", Call("bash", DESCRIBED), Call("question", {"questions": [QUESTION]}),
        files={".config/opencode/opencode.json": OPENCODE_CONFIG},
        variables={"npm_config_fetch_retries": "0",  # it would spend a minute on installing its plugins' packages
                   **switches("OPENCODE_DISABLE_AUTOUPDATE", "OPENCODE_DISABLE_MODELS_FETCH",
                              "OPENCODE_DISABLE_LSP_DOWNLOAD", "OPENCODE_DISABLE_DEFAULT_PLUGINS")}),
    "pi": Setup(
        "pi", Call("bash", {}), None,
        cannot={"permission": "Pi runs every tool without asking", "question": "Pi has no tool that asks the user"},
        files={".pi/agent/models.json": {"providers": {"mock": {
            "baseUrl": "$URL/v1", "api": "openai-completions", "apiKey": "$KEY", "models": [{"id": "mock"}]}}},
            ".pi/agent/settings.json": {"defaultProvider": "mock", "defaultModel": "mock"}},
        variables=switches("PI_OFFLINE")),
    "copilot": Setup(
        "copilot", Call("bash", DESCRIBED),
        Call("ask_user", {"message": QUESTION["question"], "requestedSchema": {"properties": {
            "colour": {"type": "string", "title": "Colour", "enum": ["Red", "Blue"]}}}}),
        background={"mode": "async"},
        files={".copilot/config.json": {"trustedFolders": ["$PROJECT"], "appTipShown": True}},
        variables={"COPILOT_PROVIDER_BASE_URL": "$URL/v1", "COPILOT_MODEL": "mock", "COPILOT_OFFLINE": "true",
                   "COPILOT_PKG_CACHE_HOME": "$CACHE/copilot"}),  # it unpacks over 200 MB there
    "grok": Setup(
        "grok", Call("run_terminal_command", DESCRIBED), Call("ask_user_question", {"questions": [QUESTION]}),
        background={"background": True},
        files={".grok/config.toml": GROK_CONFIG},
        variables={"XAI_API_KEY": "$KEY"}),
    "qwen": Setup(
        "qwen", Call("run_shell_command", DESCRIBED), Call("ask_user_question", {"questions": [QUESTION]}),
        background={"is_background": True},
        files={".qwen/settings.json": {
            "security": {"auth": {"selectedType": "openai"}}, "general": {"enableAutoUpdate": False},
            "privacy": {"usageStatisticsEnabled": False}, "tools": {"approvalMode": "default", "useRipgrep": False},
            # The mock would take the requests of these for turns.
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False, "enableAutoSkill": False},
            "ui": {"enableFollowupSuggestions": False}},
            # Not in the shell, where other agents would read them too.
            ".qwen/.env": "OPENAI_BASE_URL=$URL/v1\nOPENAI_API_KEY=$KEY\nOPENAI_MODEL=mock\n"}),
    "kimi": Setup(
        "kimi-code", Call("Bash", DESCRIBED), Call("AskUserQuestion", {"questions": [QUESTION]}),
        background={"run_in_background": True},
        files={".kimi-code/workspace-trust/wd_project_$PROJECT_HASH": {"root": "$PROJECT", "trustedAt": 1}},
        variables={"KIMI_MODEL_NAME": "mock", "KIMI_MODEL_PROVIDER_TYPE": "openai", "KIMI_MODEL_BASE_URL": "$URL/v1",
                   "KIMI_MODEL_API_KEY": "$KEY", **switches("KIMI_CODE_NO_AUTO_UPDATE", "KIMI_DISABLE_TELEMETRY")}),
    "kilo": Setup(
        "kilo", Call("bash", DESCRIBED), Call("question", {"questions": [QUESTION]}),
        # It asks about its snapshots if one is slow, as after a crash.
        files={".config/kilo/kilo.json": {**OPENCODE_CONFIG, "snapshot": False}},
        variables={"npm_config_fetch_retries": "0", "KILO_TELEMETRY_LEVEL": "off",
                   **switches("KILO_DISABLE_AUTOUPDATE", "KILO_DISABLE_MODELS_FETCH", "KILO_DISABLE_LSP_DOWNLOAD",
                              "KILO_DISABLE_DEFAULT_PLUGINS")}),
    "codebuddy": Setup(
        "codebuddy", Call("Bash", DESCRIBED),
        Call("AskUserQuestion", {"questions": [{**QUESTION, "multiSelect": False}]}),
        background={"run_in_background": True},
        submit="Submit answers", joins_prompts=True,
        files={".codebuddy/settings.json": {"trustedDirectories": ["$PROJECT"], "promptSuggestionEnabled": False}},
        variables={"CODEBUDDY_BASE_URL": "$URL/v1", "CODEBUDDY_API_KEY": "$KEY",  # the mock is its gateway
                   **switches("DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY", "CODEBUDDY_DISABLE_AUTO_MEMORY")}),
}
