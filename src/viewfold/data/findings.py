"""What reading a data set turns up besides its clips."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from viewfold.base.errors import DataError
from viewfold.data.options import DataOptions

MAX_CLIPS = 1_000_000
"""Rows in a table, and videos in a folder. Kinetics-700 has about 650,000."""


class Skipped(NamedTuple):
    path: Path
    reason: str


@dataclass
class Findings:
    """Filled in by each stage of reading."""

    root: Path  # the folder that names are given from
    options: DataOptions
    spare_clips: int = 0  # that may be unreadable, even where they are over a tenth
    layout: str = ""
    exact_times: bool = False  # a benchmark's own ranges, which the overlap rule must not change
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    absent: set[Path] = field(default_factory=set)  # listed in a label file, but not downloaded
    tiers: set[str] = field(default_factory=set)

    def skip(self, path: Path, reason: str) -> None:
        self.skipped.append(Skipped(path, reason))

    def name(self, path: Path) -> str:
        return short_name(path, self.root)


def short_name(path: Path, root: Path) -> str:
    return path.as_posix().removeprefix(root.as_posix().rstrip("/") + "/")


def check_count(count: int, what: str, source: Path) -> None:
    if count > MAX_CLIPS:
        raise DataError(
            f"{source} has more than {MAX_CLIPS:,} {what}, which is the limit. Use a part of it."
        )
