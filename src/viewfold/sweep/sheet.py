"""One model's outcomes, read as answers that are right or wrong."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean, median, median_low

from viewfold.base.workers import map_in_threads
from viewfold.data.takes import Take
from viewfold.scoring.accuracy import Accuracy, Difference, accuracy, paired_difference
from viewfold.sweep.evidence import Trial
from viewfold.sweep.scorer import Entry, Scorer, all_views
from viewfold.sweep.scores import Measure, Setting
from viewfold.sweep.sources import Sources, median_size, view_duration_s
from viewfold.sweep.store import Key
from viewfold.sweep.unit import Outcome, Verdict, Views
from viewfold.video.cell import SOURCE, Cell


@dataclass(frozen=True)
class Sheet:
    """Takes are named by their positions in the entry. For agreement, the source is scored."""

    entry: Entry
    scorer: Scorer
    measure: Measure

    @cached_property
    def labels(self) -> list[str]:
        if self.measure == "accuracy":
            return [take.label for take in self.entry.takes]
        return [self.answer(take, SOURCE) for take in self.everything]

    @cached_property
    def subjects(self) -> list[str | None]:
        return [take.subject for take in self.entry.takes]

    @cached_property
    def sources(self) -> Sources:
        return Sources.of(view for take in self.entry.takes for view in take.views)

    @cached_property
    def durations_s(self) -> list[float]:
        return [max(map(view_duration_s, take.views)) for take in self.entry.takes]

    @property
    def everything(self) -> range:
        return range(len(self.entry.takes))

    def part(self, takes: Sequence[int]) -> "Sheet":
        entry = self.entry
        chosen = Entry(
            entry.name, [entry.takes[i] for i in takes], [entry.models[i] for i in takes]
        )
        return Sheet(chosen, self.scorer, self.measure)

    def by_cluster(self) -> dict[str, "Sheet"]:
        clusters = [take.cluster for take in self.entry.takes]
        return {
            name: self.part([i for i, cluster in enumerate(clusters) if cluster == name])
            for name in sorted(set(clusters))
        }

    def outcome(self, take: int, cell: Cell) -> Outcome:
        return self._outcomes[take][self.entry.models[take], cell]

    def verdict(self, take: int, cell: Cell, on: Views | None = None) -> Verdict:
        return self.outcome(take, cell).verdicts[on or all_views(self.entry.takes[take])]

    def answer(self, take: int, cell: Cell, on: Views | None = None) -> str:
        verdict = self.verdict(take, cell, on)
        return verdict.answer if self.measure == "accuracy" else verdict.label

    def correct(self, cell: Cell, on: Sequence[Views] | None = None) -> list[bool]:
        """`on` gives the views that are switched on in each take."""
        return [
            self.answer(i, cell, on[i] if on else None) == self.labels[i] for i in self.everything
        ]

    def without_event(self, cell: Cell) -> int:
        return sum(not self.verdict(take, cell).has_event for take in self.everything)

    def score(self, correct: Sequence[bool]) -> tuple[Accuracy, Difference]:
        """The share that is right, and its change from the source with every view."""
        change = paired_difference(correct, self._baseline, self.subjects)
        return accuracy(correct, self.subjects), change

    def average(self, values: Iterable[float]) -> float:
        """Over takes: the mean, which sizes a disk, or the median where sources are mixed."""
        return float(median(values) if self.sources.mixed else fmean(values, self._weights))

    def setting(self, cell: Cell, on: Sequence[Views] | None = None) -> Setting:
        outcomes = [self.outcome(take, cell) for take in self.everything]
        size = median_size([(o.setting.width, o.setting.height) for o in outcomes])
        rates = [outcome.setting.fps for outcome in outcomes]
        fps = median_low(rates) if self.sources.mixed else fmean(rates)
        if outcomes[0].setting.kbps is None:
            return Setting(cell, *size, fps, None)
        views = on or list(map(all_views, self.entry.takes))
        kbps = [
            fmean(o.view_kbps[i] for i in kept) for o, kept in zip(outcomes, views, strict=True)
        ]
        return Setting(cell, *size, fps, self.average(kbps))

    @cached_property
    def source_kbps(self) -> float:
        def kbps(take: Take) -> float:
            return fmean(view.info().kbps for view in take.views)

        return self.average(map_in_threads(kbps, self.entry.takes))

    @property
    def source_setting(self) -> Setting:
        """The source as supplied, with its own bitrate."""
        return replace(self.setting(SOURCE), kbps=self.source_kbps)

    def fetch(self, wanted: Mapping[Cell, Sequence[int]]) -> Iterator[Trial]:
        """Score what is wanted, where it has not been yet."""
        takes, models = self.entry.takes, self.entry.models
        pairs = [(cell, take) for cell in wanted for take in wanted[cell]]
        self.scorer.require(((takes[i], models[i], [cell]) for cell, i in pairs), "Searching")
        for cell, take in pairs:
            correct = self.answer(take, cell) == self.labels[take]
            kbps = self.outcome(take, cell).setting.kbps
            yield Trial(cell, take, correct, self.verdict(take, cell).confidence, kbps)

    @cached_property
    def _weights(self) -> list[float]:
        """A take of under a second is mostly its keyframe, so it counts by its length."""
        return [min(1.0, duration_s) for duration_s in self.durations_s]

    @cached_property
    def _outcomes(self) -> list[Mapping[Key, Outcome]]:
        return list(map(self.scorer.outcomes, self.entry.takes))

    @cached_property
    def _baseline(self) -> list[bool]:
        return self.correct(SOURCE)
