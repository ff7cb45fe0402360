from collections import Counter
from types import SimpleNamespace

import pytest

from viewfold.data.takes import Clip, Take
from viewfold.sweep.options import SweepOptions
from viewfold.sweep.plan import Planner
from viewfold.sweep.unit import Unit

GRID = tuple(SweepOptions().cells())


def plan(stripe_reader, monkeypatch, takes, workers, **video):
    info = SimpleNamespace(fps=30, frame_bytes=video["width"] * video["height"] * 1.5, **video)
    monkeypatch.setattr(Clip, "info", lambda clip: info)
    clips = [Clip(path=f"{n}.mp4", label="a", take=str(n)) for n in range(takes)]
    whole = [Unit(take=Take((clip,)), cells=GRID, models=(0,), view_sets=((0,),)) for clip in clips]
    planner = Planner([stripe_reader.as_model([], "none")])
    units = planner.plan(whole, workers)
    done = Counter((unit.take.name, cell) for unit in units for cell in unit.cells)
    assert len(done) == done.total() == takes * len(GRID)
    return planner, units


@pytest.mark.parametrize(("takes", "workers"), [(1, 2), (3, 2), (7, 2), (20, 8)])
def test_workers_finish_together(stripe_reader, monkeypatch, takes, workers):
    planner, units = plan(
        stripe_reader, monkeypatch, takes, workers, width=640, height=480, duration_s=6
    )
    busy_s = [0.0] * workers
    for unit in units:
        busy_s[busy_s.index(min(busy_s))] += planner.seconds(unit)
    assert max(busy_s) <= 1.15 * sum(busy_s) / workers


def test_most_sources_are_decoded_once(stripe_reader, monkeypatch):
    _, units = plan(stripe_reader, monkeypatch, 50, 2, width=640, height=480, duration_s=6)
    assert len(units) <= 55


def test_large_video_opens_few_encoders_at_once(stripe_reader, monkeypatch):
    _, units = plan(stripe_reader, monkeypatch, 1, 1, width=1920, height=1080, duration_s=3600)
    assert max(sum(cell.qp > 0 and cell.scale == 1 for cell in unit.cells) for unit in units) <= 6
