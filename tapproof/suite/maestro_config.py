"""Maestro's config.yaml: which flows of its folder are tests, and in what order they run."""

import re
from dataclasses import dataclass
from pathlib import Path

from formats.files import read_text
from formats.maestro.context import ignored_option
from formats.yaml_reader import YamlNode, read_documents
from protocol.errors import BadInput

NAMES = ("config.yaml", "config.yml")
# The second row has no bearing on a verdict.
KEYS = (
    *("flows", "includeTags", "excludeTags", "executionOrder"),
    *("appId", "baselineBranch", "notifications", "disableRetries", "platform", "testOutputDir"),
)
MAX_WILDCARDS = 10
_OWN_KEY = re.compile(
    r"^(flows|includeTags|excludeTags|executionOrder|baselineBranch|testOutputDir|appId) *:", re.M | re.I
)
_COMMAND_LIST = re.compile(r"^---.*\n(?:[ \t]*(?:#.*)?\n)*+[ \t]*(?:-\s|\[)", re.M)  # A flow may be called config too.
_GLOB_PART = re.compile(r"\*\*|\\.|\[!?[^\]]+\]|.", re.S)
_GLOB_SYNTAX = {"**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", "}": ")"}


@dataclass(frozen=True)
class MaestroConfig:
    """The content of one config.yaml."""

    file: Path
    flows: tuple[re.Pattern[str], ...] = (re.compile("[^/]*"),)
    excluded_flows: tuple[re.Pattern[str], ...] = ()
    tags: frozenset[str] = frozenset()
    excluded_tags: frozenset[str] = frozenset()
    order: tuple[YamlNode, ...] = ()
    stops_on_failure: bool = False
    problems: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    exists: bool = True

    @classmethod
    def default(cls, folder: Path) -> "MaestroConfig":
        """What holds in a folder of flows that has no config.yaml."""
        return cls(folder / NAMES[0], exists=False)

    @property
    def why_left_out(self) -> str:
        if self.exists:
            return f"It is not among the flows of {self.file}."
        return f"As in Maestro, only the flows at the top of {self.file.parent} are tests. Name its folder to run it."

    def includes(self, flow: Path) -> bool:
        name = flow.relative_to(self.file.parent).as_posix()
        return any(glob.fullmatch(name) for glob in self.flows) and not any(
            g.fullmatch(name) for g in self.excluded_flows
        )


def _glob(node: YamlNode) -> re.Pattern[str]:
    """As Java reads one: ** crosses folders and * does not."""
    parts = []
    braces = 0
    for part in _GLOB_PART.findall(node.text().removeprefix("!").removeprefix("./")):
        braces += (part == "{") - (part == "}")
        if part[0] == "[" and len(part) > 1:
            parts.append(re.sub(r"^\[!", "[^", part))
        else:
            parts.append("|" if part == "," and braces else _GLOB_SYNTAX.get(part) or re.escape(part[-1]))
    try:
        if sum(part.endswith("*") for part in parts) <= MAX_WILDCARDS:
            return re.compile("".join(parts))
    except re.error:
        pass
    raise node.error(f"{node.text()!r} is not a file pattern of up to {MAX_WILDCARDS} wildcards.")


def _read(file: Path, text: str) -> MaestroConfig:
    documents = read_documents(text, str(file), mend=False)
    if len(documents) > 1:
        raise documents[1].error("A config.yaml has no --- in it.")
    fields = documents[0].pairs() if documents else {}

    def items(key: str) -> tuple[YamlNode, ...]:
        return fields[key].items() if key in fields else ()

    wanted, unwanted = ([g for g in items("flows") if g.text().startswith("!") == no] for no in (False, True))
    if unwanted and not wanted:
        raise unwanted[0].error("These patterns only leave flows out.", 'Add one that takes them in, such as "*".')
    order = fields["executionOrder"].fields(("flowsOrder", "continueOnFailure")) if "executionOrder" in fields else {}
    return MaestroConfig(
        file,
        flows=tuple(map(_glob, wanted)) or MaestroConfig.flows,
        excluded_flows=tuple(map(_glob, unwanted)),
        tags=frozenset(tag.text().lower().removeprefix("@") for tag in items("includeTags")),
        excluded_tags=frozenset(tag.text().lower().removeprefix("@") for tag in items("excludeTags")),
        order=tuple(YamlNode(n.origin, n.text()) for n in order["flowsOrder"].items()) if "flowsOrder" in order else (),
        stops_on_failure="continueOnFailure" in order and not order["continueOnFailure"].flag(),
        remarks=tuple(ignored_option(key, node, KEYS) for key, node in fields.items() if key not in KEYS),
    )


def find_maestro_config(folder: Path) -> MaestroConfig | None:
    """Many things are called config.yaml. One is Maestro's if it has a key that only Maestro's has."""
    for file in filter(Path.is_file, (folder / name for name in NAMES)):
        try:
            text = read_text(file)
            if _OWN_KEY.search(text) and not _COMMAND_LIST.search(text):
                return _read(file, text)
        except BadInput as error:
            # It is not known which flows are meant, and one that was left out may be left out for a reason.
            return MaestroConfig(file, flows=(), problems=(str(error),))
    return None
