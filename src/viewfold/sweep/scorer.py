"""Getting outcomes on demand: from memory, from the cache, or by doing the work."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from viewfold.base.progress import Progress
from viewfold.data.takes import Clip, Take
from viewfold.sweep.own_encodes import encoded_clip
from viewfold.sweep.pools import Pool
from viewfold.sweep.store import Key, Store
from viewfold.sweep.unit import Outcome, Unit, Views
from viewfold.video.cell import Cell


@dataclass(frozen=True)
class Entry:
    """A model under its name, with the takes that it is scored on."""

    name: str
    takes: Sequence[Take]
    models: Sequence[int]  # for each take, the position of its model: folds have their own


class UnreadableClipsError(Exception):
    """Clips failed part-way. The caller starts again without them; no other work is lost."""

    def __init__(self, reasons: Mapping[Clip, str]) -> None:
        self.reasons = reasons


def all_views(take: Take) -> Views:
    return tuple(range(len(take.views)))


class Scorer:
    def __init__(
        self,
        pool: Pool,
        store: Store | None,
        progress: Progress,
        *,
        encodes: Mapping[Cell, Mapping[Path, Path]],
        count_lossless: bool,
        view_sets: Callable[[Take], Sequence[Views]],
    ) -> None:
        self._pool, self._store, self._progress = pool, store, progress
        self._encodes = encodes  # for each of the user's own cells, a file for each source
        self._count_lossless, self._view_sets = count_lossless, view_sets
        self._outcomes: dict[Take, dict[Key, Outcome]] = defaultdict(dict)
        self._finished: Counter[str] = Counter()

    def outcomes(self, take: Take) -> Mapping[Key, Outcome]:
        return self._outcomes[take]

    def require(self, wanted: Iterable[tuple[Take, int, Iterable[Cell]]], stage: str) -> None:
        """Make sure of each take's outcomes by a model in some cells. Models share the encodes."""
        keys: dict[Take, list[Key]] = defaultdict(list)
        twins = []
        for take, model, cells in wanted:
            for cell in cells:
                twin = _relative_twin(cell, take)
                keys[take].append((model, twin or cell))
                twins += [(take, model, cell, twin)] if twin else []
        if units := [unit for take in keys if (unit := self._left_to_do(take, keys[take]))]:
            self._run(units, stage)
        for take, model, cell, twin in twins:
            same = self._outcomes[take][model, twin]
            setting = replace(same.setting, cell=cell)
            self._outcomes[take][model, cell] = same._replace(setting=setting)

    def _run(self, units: Sequence[Unit], stage: str) -> None:
        unreadable: dict[Clip, str] = {}
        finished = self._finished[stage]  # a search comes back to its stage, whose total so grows
        total = self._finished[stage] = finished + sum(len(unit.cells) for unit in units)
        self._progress(stage, finished, total)
        for done in self._pool.run(units):
            self._outcomes[done.unit.take].update(done.outcomes)
            if done.unreadable:
                unreadable.update([done.unreadable])
            elif self._store:
                self._store.save(done)
            finished += len(done.unit.cells)
            self._progress(stage, finished, total)
        if unreadable:
            raise UnreadableClipsError(unreadable)

    def _left_to_do(self, take: Take, keys: Sequence[Key]) -> Unit | None:
        known = self._outcomes[take]
        if not (missing := [key for key in keys if key not in known]):
            return None
        unit = Unit(
            take=take,
            cells=(),
            models=(),
            view_sets=tuple(self._view_sets(take)),
            encodes={
                cell: tuple(encoded_clip(view, paths[view.path]) for view in take.views)
                for cell, paths in self._encodes.items()
            },
            count_lossless=self._count_lossless,
        )
        if self._store:
            known.update(self._store.load(_covering(unit, missing)))
            missing = [key for key in missing if key not in known]
        return _covering(unit, missing) if missing else None


def _relative_twin(cell: Cell, take: Take) -> Cell | None:
    """The cell without its absolute size, where that makes the same video of the take."""
    if not cell.frame_size or cell.control == "lossless":
        return None
    twin, infos = replace(cell, frame_size=None), (view.info() for view in take.views)
    return twin if all(twin.size(i.width, i.height) == cell.frame_size for i in infos) else None


def _covering(unit: Unit, keys: Sequence[Key]) -> Unit:
    models, cells = (list(dict.fromkeys(column)) for column in zip(*keys, strict=True))
    return replace(unit.narrowed(cells), models=tuple(models))
