"""Cutting work into units that fit in memory and keep every worker busy to the end."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from viewfold.data.takes import Clip
from viewfold.recognize.model_file import Model
from viewfold.sweep.clip_model import OutsideModel
from viewfold.sweep.sources import view_duration_s
from viewfold.sweep.unit import Unit
from viewfold.video.cell import Cell
from viewfold.video.codecs import ENCODERS

UNIT_BYTES = 540 * 2**20

# Rough costs. Only their proportions matter, and no answer depends on them.
_ENCODE_S_PER_PIXEL = 3.5e-9
_DECODE_S_PER_PIXEL = 4e-9
_MODEL_S_PER_S = 4e-3
_STREAM_BYTES = 3 * 2**20  # what a recogniser keeps for one view in one cell
_STIP_STREAM_BYTES = 10 * 2**20
_HELD_BYTES_PER_PIXEL = 14  # the recent frames that it holds besides
_SMALLER_COPY = 1.3  # a held frame comes with one at a smaller size, and with padding
_SLACK = 1.2  # a late piece is this much less than a worker's share of what is left
_DECODES_PER_PIECE = 3  # each piece decodes the source again, so it must do this much more


class _Cost(NamedTuple):
    """Of one cell."""

    seconds: float
    open_bytes: float  # its encoder, decoder and streams, while a view passes
    trace_bytes: float


@dataclass(frozen=True)
class Planner:
    models: Sequence[Model]

    def plan(self, whole: Sequence[Unit], workers: int) -> list[Unit]:
        """Largest first. Late takes are cut finer where workers then finish sooner."""
        priced = [(unit, self._costs(unit)) for unit in whole]
        priced.sort(key=lambda pair: -_seconds(*pair))
        remaining_s = sum(_seconds(*pair) for pair in priced)
        coarse, fine = [], []
        for unit, costs in priced:
            total_s = _seconds(unit, costs)
            affordable = int(total_s / (_DECODES_PER_PIECE * _decode_s(unit)))
            share = total_s / max(total_s, remaining_s)
            count = min(affordable, math.ceil(_SLACK * workers * share))
            pieces = _cut(unit, costs, 1)
            if count > 1 and max(count, len(pieces)) > workers:  # an equal number for each
                count = workers * max(count // workers, math.ceil(len(pieces) / workers))
            coarse += pieces
            fine += _cut(unit, costs, count) if count > 1 else pieces
            remaining_s -= total_s
        plans = (sorted(pieces, key=lambda piece: -piece[0]) for pieces in (coarse, fine))
        return [unit for _, unit in min(plans, key=lambda pieces: _finish_s(pieces, workers))]

    def seconds(self, unit: Unit) -> float:
        return _seconds(unit, self._costs(unit))

    def _costs(self, unit: Unit) -> list[_Cost]:
        models = [self.models[position] for position in unit.models]
        contracts = [model.contract(unit.take.cluster) for model in models]
        trace_bytes_per_s = sum((8 + 5 * len(c.classes)) / c.step_s for c in contracts)
        stream_bytes = sum(map(_stream_bytes, models))
        views = [(view.info(), view_duration_s(view)) for view in unit.take.views]
        video_s = sum(duration_s for _, duration_s in views)
        costs = []
        for cell in unit.cells:
            areas = [math.prod(cell.size(info.width, info.height)) for info, _ in views]
            seconds, per_pixel = len(models) * video_s * _MODEL_S_PER_S, 0.0
            if cell.control != "own" and (cell.control != "lossless" or unit.count_lossless):
                kind = ENCODERS[cell.codec]
                counts = [cell.rate(info.fps) * duration_s for info, duration_s in views]
                pixels = sum(area * frames for area, frames in zip(areas, counts, strict=True))
                seconds += pixels * _ENCODE_S_PER_PIXEL * kind.cost
                plain = cell.control in ("qp", "lossless")
                per_pixel = kind.bytes_per_pixel * (1 if plain else kind.looking_ahead)
            held = stream_bytes + max(areas) * (per_pixel + len(models) * _HELD_BYTES_PER_PIXEL)
            costs.append(_Cost(seconds, held, video_s * trace_bytes_per_s))
        return costs


def _finish_s(pieces: Sequence[tuple[float, Unit]], workers: int) -> float:
    busy_s = [0.0] * workers
    for seconds, _ in pieces:
        heapq.heapreplace(busy_s, busy_s[0] + seconds)
    return max(busy_s)


def _cut(unit: Unit, costs: Sequence[_Cost], count: int) -> list[tuple[float, Unit]]:
    """`count` pieces with their seconds, or more to fit. Cells of one size share their scaling."""
    views, piece_s = unit.take.views, sum(cost.seconds for cost in costs) / count
    video_bytes = _SMALLER_COPY * max(_frames(view) * view.info().frame_bytes for view in views)
    order = sorted(zip(unit.cells, costs, strict=True), key=lambda pair: pair[0].size(4096, 4096))
    pieces: list[_Piece] = []
    planned_s = 0.0
    for cell, cost in order:
        is_full = planned_s + cost.seconds / 2 > piece_s * len(pieces)
        if not pieces or is_full or pieces[-1].adding(cell, cost).bytes > UNIT_BYTES:
            pieces.append(_Piece(video_bytes, _decode_s(unit)))
        pieces[-1] = pieces[-1].adding(cell, cost)
        planned_s += cost.seconds
    # With room to spare for a header that counts too few frames.
    whole = replace(unit, run_frames=math.ceil(1.1 * max(map(_frames, views))) + 1)
    return [(p.seconds, (whole if p.holds_video else unit).narrowed(p.cells)) for p in pieces]


class _Piece(NamedTuple):
    """It either holds a whole view and opens one cell at a time, or has all its cells open."""

    video_bytes: float
    seconds: float
    cells: tuple[Cell, ...] = ()
    largest_open: float = 0
    all_open: float = 0
    traces: float = 0

    def adding(self, cell: Cell, cost: _Cost) -> "_Piece":
        return _Piece(
            self.video_bytes,
            self.seconds + cost.seconds,
            (*self.cells, cell),
            max(self.largest_open, cost.open_bytes),
            self.all_open + cost.open_bytes,
            self.traces + cost.trace_bytes,
        )

    @property
    def holds_video(self) -> bool:
        return self.video_bytes + self.largest_open < self.all_open

    @property
    def bytes(self) -> float:
        return min(self.video_bytes + self.largest_open, self.all_open) + self.traces


def _stream_bytes(model: Model) -> int:
    if isinstance(model, OutsideModel):
        return 3 * math.prod(model.source.size) * model.source.frames
    is_stip = any(part.kind == "stip" for part in model.parts.values())
    return _STIP_STREAM_BYTES if is_stip else _STREAM_BYTES


def _seconds(unit: Unit, costs: Sequence[_Cost]) -> float:
    return _decode_s(unit) + sum(cost.seconds for cost in costs)


def _decode_s(unit: Unit) -> float:
    pixels = (view.info().width * view.info().height * _frames(view) for view in unit.take.views)
    return sum(pixels) * _DECODE_S_PER_PIXEL


def _frames(view: Clip) -> float:
    return view.info().fps * view_duration_s(view)
