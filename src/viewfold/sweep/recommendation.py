"""A recommended setting, with what the data says for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viewfold.base.result import Result, Table
from viewfold.scoring.accuracy import Accuracy, Difference
from viewfold.scoring.wording import counted, skipped_facts, skipped_tables
from viewfold.sweep.goal import Goal
from viewfold.sweep.scores import Measure, Setting
from viewfold.video.codecs import ENCODERS


@dataclass(frozen=True, kw_only=True)
class Recommendation(Result):
    """`setting` is None for "keep the source"; `accuracy` is then the source's."""

    model: str
    goal: Goal
    measure: Measure
    basis: str  # such as "split by subject"
    setting: Setting | None
    source: Setting
    accuracy: Accuracy
    baseline_accuracy: Accuracy
    change: Difference  # on all takes
    check: Difference | None  # on the takes that did not choose the setting
    checked_takes: int
    confirmed: bool
    more_takes: int | None  # about how many more would settle it; None if none or no number would
    weakest_class: tuple[str, float] | None  # the class that loses most, and its change
    conditions: Mapping[str, float]  # the change in each guarded one, such as "light=night"
    ffmpeg: str | None
    scored_share: float = 1.0  # of the grid's takes and cells
    skipped: tuple[tuple[Path, str], ...] = ()  # path and reason
    notes: tuple[str, ...] = ()

    @property
    def meets_goal(self) -> bool:
        """False where no cell, nor the source, is within `max_kbps`."""
        budget = self.goal.max_kbps
        return self.setting is not None or budget is None or (self.source.kbps or 0) <= budget

    def summary(self) -> list[str]:
        if self.setting is None:
            return [self._keep_the_source(), *self.notes]
        setting, source = self.setting, self.source
        assert setting.kbps and source.kbps
        before, after = self.baseline_accuracy.value, self.accuracy.value
        sentences = [
            f"Use {setting}: {setting.kbps:,.1f} kbps a camera instead of {source.kbps:,.0f}, "
            f"with {self.measure} {after:.1%} against the source's {before:.1%}.",
            f"Each camera then records {setting.gb_per_day:.3g} GB a day instead of "
            f"{source.gb_per_day:.3g}.",
            f"{self.measure.capitalize()} is {self.accuracy}, {self.basis}. The change is "
            f"{points(self.change)}.",
            self._verdict(),
        ]
        if self.weakest_class:
            label, change = self.weakest_class
            sentences.append(f"The class that loses most is {label} ({change * 100:+.1f} points).")
        else:
            sentences.append("No class loses a take on balance.")
        if self.conditions:
            name = min(self.conditions, key=self.conditions.__getitem__)
            sentences.append(
                f"Of {counted(len(self.conditions), 'condition')}, {name} fares worst "
                f"({self.conditions[name] * 100:+.1f} points)."
            )
        if self.ffmpeg:
            encoder = ENCODERS[setting.cell.codec].title
            sentences.append(f"{encoder} stands in for the camera's own encoder, which may differ.")
            sentences.append("The ffmpeg command drops sound. To keep it, put -c:a copy for -an.")
        return [*sentences, *self.notes]

    def __str__(self) -> str:
        return "\n".join([*self.summary(), *(["", self.ffmpeg] if self.ffmpeg else [])])

    def facts(self) -> dict[str, Any]:
        label, change = self.weakest_class or (None, 0.0)
        return {
            "model": self.model,
            "setting": self.setting and self.setting.facts(),
            self.measure: self.accuracy.value,
            f"baseline_{self.measure}": self.baseline_accuracy.value,
            "interval": [self.accuracy.low, self.accuracy.high],
            "errors": self.accuracy.errors,
            "takes": self.accuracy.takes,
            "basis": self.basis,
            "change_interval": [self.change.low, self.change.high],
            "confirmed": self.confirmed,
            "checked_takes": self.checked_takes,
            "more_takes": self.more_takes,
            "weakest_class": label and {"label": label, "change": change},
            "conditions": dict(self.conditions),
            "ffmpeg": self.ffmpeg,
            "source_kbps": round(self.source.kbps or 0, 2),
            "gb_per_day": {
                "before": self.source.gb_per_day,
                "after": (self.setting or self.source).gb_per_day,
            },
            "max_drop": None if self.goal.max_kbps else self.goal.drop_points,
            "max_kbps": self.goal.max_kbps,
            "scored_share": self.scored_share,
            "skipped": skipped_facts(self.skipped),
            "notes": list(self.notes),
        }

    def rows(self) -> list[dict[str, Any]]:
        plain = {k: v for k, v in self.facts().items() if not isinstance(v, dict | list)}
        return [{**(self.setting.facts() if self.setting else {}), **plain}]

    def tables(self) -> list[Table]:
        return skipped_tables(self.skipped)

    def _keep_the_source(self) -> str:
        source, budget = self.source, self.goal.max_kbps
        if not self.meets_goal:
            return f"No setting that was tried is within {budget:g} kbps."
        reason = (
            f"it is already within {budget:g} kbps"
            if budget
            else f"no cheaper setting reliably loses at most {self.goal.drop_points:g} points"
        )
        return (
            f"Keep the source ({source.width}x{source.height} at {source.fps:.3g} fps, "
            f"{source.kbps:,.0f} kbps): {reason}. Its {self.measure} is {self.baseline_accuracy}."
        )

    def _verdict(self) -> str:
        if self.confirmed and self.check is None:
            return (
                "Confirmed, for want of a rival: no other setting that was tried is in the budget."
            )
        fix = (
            f"About {self.more_takes:,} more takes, of other subjects, would settle it."
            if self.more_takes
            else "It is close to the limit, so more video may well favour another setting."
        )
        if self.check is None:
            return f"A best estimate, not confirmed: choosing it took every take. {fix}"
        checked = f"on the {counted(self.checked_takes, 'take')} that did not choose it"
        rival = "each close rival in the budget" if self.goal.max_kbps else "the source"
        claim = f"it loses at most {self.goal.drop_points:g} points to {rival}"
        if self.confirmed:
            return f"Confirmed: {checked}, {claim}, with 95% confidence."
        return f"A best estimate, not confirmed: {checked}, it is not proven that {claim}. {fix}"


def points(change: Difference) -> str:
    return f"{change.value * 100:+.1f} points ({change.low * 100:+.1f} to {change.high * 100:+.1f})"
