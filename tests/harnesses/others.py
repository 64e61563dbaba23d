"""Setting up and starting the real OpenCode, Copilot CLI and Qwen Code, and the calls that their models make."""

import json

from model import call
from terminal import Terminal

TASK = "Tidy the shop"


def put(path, settings):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(settings))


def question(text, *labels):
    options = [{"label": label, "description": f"Use {label}"} for label in labels]
    return {"question": text, "header": "Pick", "options": options}


class OpenCode:
    name = "opencode"
    ours = "forkdesk_"

    def __init__(self, machine, model):
        self.machine = machine
        machine.env |= dict.fromkeys(
            ["OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS", "OPENCODE_DISABLE_AUTOUPDATE"], "1"
        )
        machine.env["npm_config_offline"] = "true"
        options = {"baseURL": f"{model.url}/v1", "apiKey": "dummy"}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"mock": {}}}
        settings = {"model": "mock/mock", "provider": {"mock": provider}, "permission": {"bash": "ask", "edit": "ask"}}
        put(machine.home / ".config/opencode/opencode.json", settings)

    def terminal(self):
        return Terminal(self.machine, "opencode", "--prompt", TASK)

    def unattended(self):
        """With no terminal, and allowed to do anything."""
        self.machine.env["OPENCODE_PERMISSION"] = '{"bash": "allow"}'
        return self.machine.start("opencode", "run", TASK)

    def shell(self, command):
        return call("bash", command=command)

    def write(self, name, text):
        return call("write", filePath=str(self.machine.project / name), content=text)

    def edit(self, name, old, new):
        return call("edit", filePath=str(self.machine.project / name), oldString=old, newString=new)

    def question(self, text, *labels):
        return call("question", questions=[question(text, *labels)])


class Copilot:
    name = "copilot"
    ours = "forkdesk-"

    def __init__(self, machine, model):
        self.machine = machine
        machine.env |= {"COPILOT_PROVIDER_BASE_URL": f"{model.url}/v1", "COPILOT_MODEL": "mock"}
        machine.env["COPILOT_OFFLINE"] = "true"
        put(machine.home / ".copilot/config.json", {"trustedFolders": [str(machine.project)]})

    def terminal(self):
        return Terminal(self.machine, "copilot", "-i", TASK)

    def unattended(self, *more):
        return self.machine.start("copilot", "--allow-all-tools", *more, "-p", TASK)

    def shell(self, command):
        return call("bash", command=command, description="Run it", initial_wait=30)

    def write(self, name, text):
        return call("create", path=str(self.machine.project / name), file_text=text)

    def edit(self, name, old, new):
        return call("edit", path=str(self.machine.project / name), old_str=old, new_str=new)

    def question(self, text, *labels):
        field = {"type": "string", "title": "Pick", "enum": labels}
        return call("ask_user", message=text, requestedSchema={"properties": {"pick": field}})


class QwenCode:
    name = "qwen-code"
    ours = "mcp__forkdesk__"

    def __init__(self, machine, model):
        self.machine = machine
        machine.env |= {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_MODEL": "mock", "OPENAI_API_KEY": "dummy"}
        settings = {
            "security": {"auth": {"selectedType": "openai"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False},
            "tools": {"approvalMode": "default"},
            # These would take turns of the script.
            "ui": {"enableFollowupSuggestions": False},
            "memory": {"enableManagedAutoMemory": False},
        }
        put(machine.home / ".qwen/settings.json", settings)

    def terminal(self):
        return Terminal(self.machine, "qwen", "-i", TASK)

    def unattended(self):
        return self.machine.start("qwen", "--yolo", "-p", TASK)

    def shell(self, command):
        return call("run_shell_command", command=command, is_background=False)

    def write(self, name, text):
        return call("write_file", file_path=str(self.machine.project / name), content=text)

    def edit(self, name, old, new):
        return call("edit", file_path=str(self.machine.project / name), old_string=old, new_string=new)

    def question(self, text, *labels):
        return call("ask_user_question", questions=[question(text, *labels)])
