"""The scripted agent behind the model stand-in. It knows only what a real CLI's shell tool shows it."""

import base64
import gzip
import io
import re
import tarfile
from collections.abc import Awaitable, Callable, Iterator
from shlex import quote

from standins.agent.scripted import SCRIPTS, Script
from standins.agent.task import Task
from standins.model.script import Answer, Conversation, Say, Shell, Step, ToolOutput

_FOLDER = re.compile(r"^Attached, in `([^`]+)`", re.MULTILINE)
# Each CLI wraps and shortens a command's output in its own way.
_PAYLOAD = re.compile(r"^<<([A-Za-z0-9+/=]*)>>$", re.MULTILINE)
_CHUNK = 8_000


class _NeedsCommandError(Exception):
    pass


def as_model(script: Script | None = None) -> Callable[[Conversation], Awaitable[Step]]:
    """A model keeps no state, so each step replays the script over the outputs so far."""

    async def step(conversation: Conversation) -> Step:
        prompt = next((each for each in reversed(conversation.prompts) if _FOLDER.search(each)), None)
        if prompt is None:
            return Say("I am scripted, and know only ozflow's roles.")
        outputs = iter(conversation.outputs)

        async def shell(command: str) -> tuple[int, str]:
            printed = _output(f"{{ ( {command}\n) 2>&1; printf '\\n%s' $?; }}", outputs).decode(
                errors="replace"
            )
            output, _, status = printed.rpartition("\n")
            return int(status), output

        try:
            attachments = _attachments(_FOLDER.findall(prompt)[-1], outputs)
            name = next(name for name in SCRIPTS if f"`{name}`" in prompt)
            return Answer(await (script or SCRIPTS[name])(Task(name, "", prompt, attachments), shell))
        except _NeedsCommandError as needed:
            return Shell(str(needed))

    return step


def _output(command: str, outputs: Iterator[ToolOutput]) -> bytes:
    """Long output takes several calls, each of which runs the command again."""
    packed = ""
    while len(packed) % _CHUNK == 0:
        part = f"cut -c {len(packed) + 1}-{len(packed) + _CHUNK}"
        output = next(outputs, None)
        if output is None:
            raise _NeedsCommandError(f"echo \"<<$({command} | gzip -n | base64 | tr -d '\\n' | {part})>>\"")
        found = _PAYLOAD.findall(output.text)
        if not found:
            raise RuntimeError(f"The shell tool failed: {output.text}")
        if not found[-1]:
            break
        packed += found[-1]
    return gzip.decompress(base64.b64decode(packed))


def _attachments(folder: str, outputs: Iterator[ToolOutput]) -> dict[str, bytes]:
    with tarfile.open(fileobj=io.BytesIO(_output(f"tar -C {quote(folder)} -cf - .", outputs))) as archive:
        return {
            member.name.removeprefix("./"): content.read()
            for member in archive
            if (content := archive.extractfile(member))
        }
