"""What the clips of a sweep are like as supplied, and the grid that follows from that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_low

from viewfold.data.takes import Clip
from viewfold.sweep.options import SweepOptions
from viewfold.video.cell import Cell
from viewfold.video.link import Link

_SAME_RATE = 1.1  # a webcam's rate wanders by a few percent from clip to clip


@dataclass(frozen=True)
class Sources:
    sizes: tuple[tuple[int, int], ...]  # one for each clip
    rates: tuple[float, ...]

    @classmethod
    def of(cls, clips: Iterable[Clip]) -> "Sources":
        infos = [clip.info() for clip in clips]
        return cls(tuple((i.width, i.height) for i in infos), tuple(i.fps for i in infos))

    @cached_property
    def size(self) -> tuple[int, int]:
        return median_size(self.sizes)

    @cached_property
    def fps(self) -> float:
        return median_low(self.rates)

    @cached_property
    def mixed_sizes(self) -> bool:
        return len(set(self.sizes)) > 1

    @cached_property
    def mixed_rates(self) -> bool:
        return max(self.rates) > _SAME_RATE * min(self.rates)

    @cached_property
    def mixed(self) -> bool:
        return self.mixed_sizes or self.mixed_rates

    def absolute(self, cell: Cell) -> Cell:
        """The cell with one size and frame rate for all sources: those of the median source."""
        if self.mixed_sizes:
            cell = replace(cell, frame_size=cell.size(*self.size))
        if self.mixed_rates and not cell.fps:
            fps = cell.rate(self.fps)
            cell = replace(cell, fps=max(0.1, round(fps * 2) / 2 if fps > 5 else round(fps, 1)))
        return cell


def view_span_s(view: Clip) -> tuple[float, float]:
    """When the view has video, on its take's clock."""
    first_s, last_s = view.offset_s, view.offset_s + view.info().duration_s
    start_s = first_s if view.start_s is None else max(first_s, view.start_s)
    return start_s, last_s if view.end_s is None else min(last_s, view.end_s)


def view_duration_s(view: Clip) -> float:
    start_s, end_s = view_span_s(view)
    return max(0.01, end_s - start_s)


def median_size(sizes: Sequence[tuple[int, int]]) -> tuple[int, int]:
    return sorted(sizes, key=lambda size: (size[0] * size[1], size))[(len(sizes) - 1) // 2]


def encodable_grid(options: SweepOptions, sources: Sources) -> list[Cell]:
    """The grid for these sources. It is refused unless every encoder in it opens."""
    camera = options.camera
    if camera and not (options.size and options.fps):
        camera = camera.within(*sources.size, sources.fps)
    cells = options.cells(camera)
    trials: dict[tuple, tuple[int, float, tuple[int, int], Cell]] = {}
    for cell in cells:  # try each kind of encoder at its narrowest picture and lowest rate
        if cell.control not in ("lossless", "own"):
            size = min((cell.size(*size) for size in set(sources.sizes)), key=min)
            trial = min(size), cell.rate(min(sources.rates)), size, cell
            kind = cell.codec, cell.control, cell.level, cell.keyframe_s
            trials[kind] = min(trials.get(kind, trial), trial, key=lambda trial: trial[:2])
    for *_, size, cell in trials.values():
        Link(cell, *size, min(sources.rates)).send([], last=True)
    return cells
