"""The sentences that limit or explain a recommendation."""

import numpy as np

from viewfold.scoring.accuracy import MIN_SUBJECTS, balanced_accuracy
from viewfold.scoring.wording import counted
from viewfold.sweep.contest import Contest, Pick
from viewfold.sweep.scores import Setting
from viewfold.sweep.sheet import Sheet
from viewfold.video.cell import SOURCE, Cell


def about_the_source(sheet: Sheet) -> list[str]:
    classes = len(set(sheet.labels))
    score = balanced_accuracy(sheet.correct(SOURCE), sheet.labels)
    if score > (1 / classes if classes > 1 else 0):
        return []
    return [
        "The model does no better than a guess on the source, so no setting can be judged. Check "
        "that it suits this video and, for your own model, the order of --classes."
    ]


def passed_over(sheet: Sheet, contest: Contest, pick: Pick) -> list[str]:
    """Why the fully scored cell that looks like a better answer is not the answer."""
    scored = list(filter(contest.everyone.is_complete, contest.cells))
    kbps = {cell: sheet.setting(cell).kbps or 0 for cell in scored}
    score = {cell: float(np.mean(sheet.correct(cell))) for cell in scored}
    if budget := contest.goal.max_kbps:
        ours = float(np.mean(sheet.correct(pick.cell))) if pick.cell else 1
        tempting = [cell for cell in scored if kbps[cell] <= budget and score[cell] > ours]
        tempting.sort(key=lambda cell: (-score[cell], kbps[cell]))
    else:
        least = np.mean(sheet.correct(SOURCE)) - contest.goal.allowed_loss
        cheaper = (cell for cell in scored if contest.deployed(cell) != pick.cell)
        ours = (sheet.setting(pick.cell).kbps or 0) if pick.cell else contest.source_kbps
        tempting = [cell for cell in cheaper if kbps[cell] < ours and score[cell] >= least]
        tempting.sort(key=kbps.__getitem__)
    if not tempting or not (reason := _reason(contest, tempting[0])):
        return []
    cell = tempting[0]
    return [
        f"{sheet.setting(cell)} scores {score[cell]:.1%} on {kbps[cell]:,.1f} kbps, but {reason}."
    ]


def _reason(contest: Contest, cell: Cell) -> str | None:
    if contest.goal.max_kbps:
        return "the best of many noisy scores flatters, so settings that use the budget come first"
    changes = contest.evidence.correct(cell) - contest.evidence.correct(SOURCE)
    for name, members in contest.guards.by_condition.items():
        if (loss := -changes[members].mean()) > contest.goal.allowed_loss:
            return f"it loses {loss * 100:.1f} points where {name}"
    if contest.everyone.fails(cell):
        return "it loses too much in balanced accuracy, where each class counts alike"
    if contest.choosers.fails(cell):
        return "it loses too much on the half of the takes that chooses"
    if any(map(contest.choosers.fails, contest.better[cell])):
        return "a setting one step better loses too much, so that may be luck"
    if contest.everyone.fails(contest.deployed(cell)):
        return "it loses too much at one absolute size and rate"
    return None


def about_the_pick(sheet: Sheet, contest: Contest, pick: Pick, setting: Setting) -> list[str]:
    notes, budget = [], contest.goal.max_kbps
    if len(set(sheet.labels)) == 1:
        notes.append(
            f"Every take is {sheet.labels[0]}, so a setting that makes the model say nothing else "
            "looks perfect. Add takes of another class."
        )
    before, after = (sheet.without_event(cell) for cell in (SOURCE, setting.cell))
    if after > before and sheet.measure == "accuracy":
        notes.append(
            f"Live, {counted(after, 'take')} would raise no event at this setting, against "
            f"{before} on the source. A missed event counts as wrong only if some takes are "
            "labelled none."
        )
    if not pick.supported:
        notes.append("A setting one step better lost more than the limit, so this may be luck.")
    checkers = {sheet.subjects[take] for take in np.flatnonzero(contest.checking)}
    if pick.proven and pick.checked and len(checkers) < MIN_SUBJECTS:
        notes.append(f"Fewer than {MIN_SUBJECTS} subjects checked it: the proof covers them only.")
    if sheet.sources.mixed:
        notes.append(
            "The sources differ in size or frame rate, so this setting was scored as one absolute "
            "size and rate for all. Bitrates are medians."
        )
    if budget and (setting.kbps or 0) > budget:
        notes.append(
            "Short takes exceed the cap, because the encoder starts with a second's bits in hand. "
            "A camera that keeps running stays within it."
        )
    if contest.take_s < setting.cell.keyframe_s:
        notes.append(
            "Most takes are shorter than the keyframe interval, so a running camera needs fewer "
            "bits than this. Longer takes would say how many."
        )
    if setting.shows_headers:
        notes.append("Pictures this small cost little beside their headers: larger ones save more.")
    return notes
