"""Which files are just as a pull wrote them, and so are no change of the folder's."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wsserver.client.checkout import Checkout
from wsserver.client.pull_record import FileNotes, Record, file_key, file_lines, file_notes_in
from wsserver.prompt.files import File
from wsserver.prompt.names import PRODUCTION
from wsserver.sources import disk


class PulledFiles:
    """A checkout keeps the notes in git's own folder, where `git restore` cannot reset them.

    Any other folder keeps them in its pull record, which the caller writes.
    """

    def __init__(self, root: Path, record: Record) -> None:
        self._record, self._checkout = record, Checkout(root)
        self._notes = dict(record.files)
        if path := self._path_in_git():
            with suppress(FileNotFoundError):
                self._notes |= file_notes_in(path.read_text("utf-8", "replace"))

    def label_of(self, file: File) -> str | None:
        """The label that it was pulled from, unless it has been edited or committed."""
        label = self._notes.get(file_key(file))
        is_committed = label and self._record.is_in_git and self._checkout.has_at_head(file)
        return None if is_committed else label

    def is_borrowed(self, file: File) -> bool:
        return self.label_of(file) not in (None, PRODUCTION)

    def note(self, label: str, files: Iterable[File]) -> None:
        self._save(self._notes | dict.fromkeys(map(file_key, files), label))

    def forget(self, files: Iterable[File]) -> None:
        gone = {*map(file_key, files)}
        self._save({key: label for key, label in self._notes.items() if key not in gone})

    def forget_edited(self, present: Iterable[File]) -> None:
        """Not in git, where a file that differs now may only have been stashed."""
        if not self._path_in_git():
            now = dict(map(file_key, present))
            self._save({k: v for k, v in self._notes.items() if now.get(k[0], k[1]) == k[1]})

    def _save(self, notes: FileNotes) -> None:
        if notes == self._notes:
            return
        self._notes = notes
        path = self._path_in_git()
        self._record.files = {} if path else notes
        if path:
            disk.save_files(path.parent, [File(path.name, "\n".join(file_lines(notes)).encode())])

    def _path_in_git(self) -> Path | None:
        return self._checkout.path_for_pulled_files() if self._record.is_in_git else None
