"""A recommendation for one model, from a full grid or from a search."""

from collections.abc import Sequence
from statistics import median

import numpy as np

from viewfold.base.result import Provenance
from viewfold.data.splits import validation_folds
from viewfold.scoring.accuracy import paired_difference
from viewfold.sweep.caveats import about_the_pick, about_the_source, passed_over
from viewfold.sweep.contest import Contest, Pick
from viewfold.sweep.evidence import Evidence
from viewfold.sweep.goal import Goal
from viewfold.sweep.guards import Guards
from viewfold.sweep.options import SweepOptions
from viewfold.sweep.recommendation import Recommendation
from viewfold.sweep.scores import Setting
from viewfold.sweep.search import search
from viewfold.sweep.sheet import Sheet
from viewfold.video.cell import SOURCE, Cell
from viewfold.video.codecs import ffmpeg_command


def advise(
    sheet: Sheet,
    grid: Sequence[Cell],
    options: SweepOptions,
    *,
    searching: bool,
    basis: str,
    provenance: Provenance,
) -> Recommendation:
    """Unless `searching`, the whole grid has been scored."""
    goal, camera = options.goal, options.camera
    contest = _contest(sheet, grid, goal)
    if not searching:
        contest.evidence.require(dict.fromkeys([SOURCE, *contest.cells], sheet.everything))
    pick = search(contest)
    setting = sheet.setting(pick.cell) if pick.cell else None
    correct, baseline = np.array(sheet.correct(pick.cell or SOURCE)), sheet.correct(SOURCE)
    score, change = sheet.score(list(correct))
    checking = contest.checking
    check = None
    if setting and pick.checked:
        on_check = sheet.part(np.flatnonzero(checking).tolist())
        check = paired_difference(
            list(correct[checking]), on_check.correct(SOURCE), on_check.subjects
        )
    notes = [*about_the_source(sheet), *passed_over(sheet, contest, pick)]
    if setting:
        notes += [f"{camera.name}: {camera.note}"] if camera and camera.note else []
        notes += about_the_pick(sheet, contest, pick, setting)
    changes = correct.astype(int) - baseline
    return Recommendation(
        model=sheet.entry.name,
        goal=goal,
        measure=sheet.measure,
        basis=basis,
        setting=setting,
        source=sheet.source_setting,
        accuracy=score,
        baseline_accuracy=sheet.score(baseline)[0],
        change=change,
        check=check,
        checked_takes=int(checking.sum()) if check else 0,
        confirmed=pick.proven,
        more_takes=_more_takes(contest, pick),
        weakest_class=_weakest_class(sheet.labels, changes),
        conditions={k: float(changes[v].mean()) for k, v in contest.guards.by_condition.items()},
        ffmpeg=_command(setting, sheet) if setting else None,
        scored_share=min(1.0, contest.evidence.scored() / len(grid) / len(baseline))
        if searching
        else 1.0,
        notes=tuple(notes),
        provenance=provenance,
    )


def _contest(sheet: Sheet, grid: Sequence[Cell], goal: Goal) -> Contest:
    takes = sheet.entry.takes
    checking = np.zeros(len(takes), bool)
    halves = validation_folds(takes, 2)
    checking[min(halves, key=len, default=[])] = True
    # The cluster is a condition too: a saving in one must not be paid for by another.
    conditions = [{**take.conditions, "cluster": take.cluster} for take in takes]
    return Contest(
        cells=[cell for cell in grid if cell.control not in ("lossless", "own")],
        evidence=Evidence(len(takes), sheet.fetch, sheet.average),
        guards=Guards(sheet.labels, sheet.subjects, conditions, goal.guard),
        goal=goal,
        checking=checking,
        source_kbps=sheet.source_kbps,
        take_s=median(sheet.durations_s),
        deployed=sheet.sources.absolute,
    )


def _command(setting: Setting, sheet: Sheet) -> str:
    return ffmpeg_command(setting.cell, setting.width, setting.height, sheet.sources.fps)


def _more_takes(contest: Contest, pick: Pick) -> int | None:
    if pick.cell is None or pick.proven:
        return None
    ours, theirs = contest.evidence.correct(pick.cell), contest.evidence.correct(pick.rival)
    changes, limit = np.nan_to_num(ours - theirs), contest.goal.allowed_loss
    # A gain on a few takes is luck as often as not, so no more is counted on than a tie.
    needed = contest.guards.takes_to_prove(changes if changes.sum() <= 0 else 0 * changes, limit)
    # Half of any data goes to choosing the setting, so twice what checks it is needed.
    return needed and int(float(f"{2 * needed - len(ours):.2g}"))


def _weakest_class(labels: Sequence[str], changes: np.ndarray) -> tuple[str, float] | None:
    names, classes = np.unique(labels, return_inverse=True)
    by_class = np.bincount(classes, changes) / np.bincount(classes)
    return (str(names[by_class.argmin()]), float(by_class.min())) if by_class.min() < 0 else None
