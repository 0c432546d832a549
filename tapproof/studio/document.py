"""The journey that is open in the studio: its draft, its earlier drafts, and its file."""

from collections import deque
from pathlib import Path

from formats.files import read_text, write_atomically
from formats.journey_draft import JourneyDraft
from formats.maestro.flow_reader import is_flow
from protocol.errors import BadInput
from tapproof.project_files import inside, journey_file_name, journey_name
from tapproof.stepper import DraftPlanner
from tapproof.suite import outputs

MAX_UNDO = 200
NEW_NAME = "Untitled"
_BOM = "\ufeff"


class JourneyDocument:
    """It writes one file, inside `folder`, and never over an edit that was made elsewhere unless it is told to."""

    def __init__(self, planner: DraftPlanner, folder: Path, is_named: bool) -> None:
        """Unless the user `is_named` the file, its name follows the journey's until it is first saved."""
        self.is_named = is_named
        self.name = journey_name(planner.path) if is_named else NEW_NAME
        self.changed_elsewhere = False
        self._planner = planner
        self._folder = folder
        self._undo: deque[tuple[JourneyDraft, int]] = deque(maxlen=MAX_UNDO)
        inside(folder, planner.path)
        if planner.path.suffix.lower() not in (".yaml", ".yml"):
            raise BadInput(f"{planner.path} is not a journey's file.", "Give a name that ends in .journey.yaml.")
        self._on_disk = self._read_bytes() if is_named else None
        self.draft = planner.new_draft(self.name) if self._on_disk is None else self._parse(self._on_disk)
        self._saved = self.draft
        self.position = 0  # The index of the next step to run, which is also where new steps go.

    @property
    def path(self) -> Path:
        return self._planner.path

    @property
    def exists(self) -> bool:
        return self._on_disk is not None

    @property
    def is_saved(self) -> bool:
        return self.draft.text() == self._saved.text()

    @property
    def can_undo(self) -> bool:
        return bool(self._undo)

    def change(self, draft: JourneyDraft, position: int, *, undoable: bool = True) -> None:
        if undoable and draft != self.draft:
            self._undo.append((self.draft, self.position))
        self.draft = draft
        self.position = max(0, min(position, len(draft.steps)))

    def undo(self) -> None:
        if self._undo:
            self.draft, self.position = self._undo.pop()

    def rename(self, name: str) -> None:
        if self.is_named:
            raise BadInput("This journey has its file already.", "Rename it in your editor.")
        self.name = " ".join(name.split()) or NEW_NAME
        self._planner.path = self.path.with_name(journey_file_name(self.name))

    def save(self, overwrite: bool) -> None:
        draft = self.draft if self.is_named else self.draft.with_key("name", self.name)
        text = self._planner.text_to_save(draft)
        now = self._read_bytes()
        if now is not None and not self.is_named:
            raise BadInput(f"There is a {self.path} already.", "Give this journey another name.")
        if now not in (None, self._on_disk) and not overwrite:
            self.changed_elsewhere = True
            raise BadInput(f"{self.path} was changed elsewhere, so it was not saved.", "Choose which version to keep.")
        content = ((_BOM if (now or b"").startswith(_BOM.encode()) else "") + text).encode()
        real = inside(self._folder, self.path)
        outputs.make_folder(real.parent)
        with outputs.writing(self.path):
            write_atomically(real, content)
        if not self.is_named:  # Undoing a step must not bring the old name back.
            self._undo = deque(((old.with_key("name", self.name), at) for old, at in self._undo), MAX_UNDO)
        self.draft = self._saved = draft
        self._on_disk = content
        self.is_named = True
        self.changed_elsewhere = False

    def has_new_version(self) -> bool:
        """Whether the file is no longer as it was when it was last read or saved."""
        return self.is_named and self._read_bytes() not in (None, self._on_disk)

    def reload(self) -> None:
        content = self._read_bytes()
        if content is None:
            raise BadInput(f"{self.path} has been deleted.", "Save to write it again.")
        self.change(self._parse(content), self.position)
        self._saved = self.draft
        self._on_disk = content
        self.changed_elsewhere = False

    def _read_bytes(self) -> bytes | None:
        if not self.path.exists():
            return None
        read_text(self.path)  # It refuses what is too long, or is no text.
        return self.path.read_bytes()

    def _parse(self, content: bytes) -> JourneyDraft:
        text = content.decode("utf-8-sig")
        if not text.strip():
            return self._planner.new_draft(self.name)
        if is_flow(text):
            raise BadInput(
                f"{self.path} is a Maestro flow, and the studio edits journeys.", "Run it with `run --watch`."
            )
        draft = JourneyDraft.read(text, str(self.path))
        self._planner.check_syntax(draft)
        return draft
