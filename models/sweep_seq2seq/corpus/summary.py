"""What a run needs to know of its corpus, kept beside it so that a rerun reads no text."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from sweep import Description, atomic_write

_FILE = "summary.json"


@dataclass(frozen=True)
class Summary:
    fingerprint: str  # `Recipe.fingerprint`
    name: str  # of the corpus's own folder, after its content
    description: Description
    vocab_sizes: tuple[int, int]  # the source's (0 for a language model) and the target's; so too below
    mean_lengths: tuple[float, float]
    longest: tuple[int, int]
    files: dict[str, int]  # the size of each file in that folder, once saved

    @classmethod
    def load(cls, folder: Path) -> "Summary | None":
        """The summary of the corpus last saved under `folder`, if all of that is still there."""
        try:
            saved = json.loads((folder / _FILE).read_bytes())
            summary = cls(**{**saved, "description": Description(**saved["description"])})
            return summary if summary.files.items() <= file_sizes(folder / summary.name).items() else None
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def save(self, folder: Path) -> None:
        with atomic_write(folder / _FILE) as file:
            file.write(json.dumps(asdict(self)).encode())


def file_sizes(folder: Path) -> dict[str, int]:
    return {path.name: path.stat().st_size for path in folder.iterdir() if path.suffix in (".npy", ".json")}
