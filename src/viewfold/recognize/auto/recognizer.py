"""The default model at work."""

from collections import deque
from collections.abc import Iterator, Sequence

import numpy as np

from viewfold.recognize.auto.cues import CUES, describe, maturity
from viewfold.recognize.auto.encoder import Encoder
from viewfold.recognize.auto.observer import Observer, Sight
from viewfold.recognize.fusion import log_softmax
from viewfold.recognize.protocol import Part, Step
from viewfold.video.frame import Frame


class AutoStream:
    def __init__(self, cues: Sequence[str], *, sleeps: bool) -> None:
        self._observer = Observer(scene="scene" in cues, sleeps=sleeps)
        self.waiting: list[Sight] = []
        self.recent: dict[str, deque[np.ndarray]] = {
            cue: deque(maxlen=CUES[cue].window) for cue in cues
        }

    def push(self, frame: Frame) -> None:
        if sight := self._observer.see(frame):
            self.waiting.append(sight)

    def finish(self) -> None:
        """No step waits for later frames, but the recent ones take memory."""
        self._observer.forget()

    def clip_log_probs(self) -> None:
        return None


class AutoRecognizer:
    def __init__(self, part: Part) -> None:
        self.contract = part.contract
        self._cues = part.settings["cues"]
        self._still_classes = part.settings["still_classes"]
        self._arrays = part.arrays
        self._encoder = Encoder(self._cues, part.graphs)
        self._no_opinion = log_softmax(np.zeros_like(part.arrays["bias"]))

    def open(self) -> AutoStream:
        return AutoStream(self._cues, sleeps=not self._still_classes)

    def advance(self, streams: Sequence[AutoStream]) -> list[list[Step]]:
        glimpses = [s.glimpse for stream in streams for s in stream.waiting if s.glimpse]
        features = iter(self._encoder.encode(glimpses))
        return [list(self._answer(stream, features)) for stream in streams]

    def _answer(
        self, stream: AutoStream, features: Iterator[dict[str, np.ndarray]]
    ) -> Iterator[Step]:
        sights, stream.waiting = stream.waiting, []
        for sight in sights:
            log_probs, active = self._no_opinion, False
            if sight.glimpse:
                log_probs = self._score(stream, sight.age, next(features))
                active = sight.moving or self._shows_posture(stream, log_probs)
            yield from (Step(number, log_probs, active) for number in sight.numbers)

    def _score(self, stream: AutoStream, age: int, features: dict[str, np.ndarray]) -> np.ndarray:
        ages, scores = np.array([age]), self._arrays["bias"]
        for cue, recent in stream.recent.items():
            recent.append(features[cue] if cue in features else recent[-1])
            [described] = describe(cue, np.array(recent), ages)
            # Not BLAS: its threads cost more than this product, and its sums vary with them.
            scores = scores + np.einsum("cv,v->c", self._arrays[f"{cue}.weights"], described)
        return log_softmax(scores * maturity(ages))

    def _shows_posture(self, stream: AutoStream, log_probs: np.ndarray) -> bool:
        """Whether a still view looks like a trained posture, and not like an empty room."""
        if self.contract.classes[log_probs.argmax()] not in self._still_classes:
            return False
        # Stillness alone points to the still classes, so the look must agree by itself.
        scene = stream.recent["scene"][-1]
        looks = np.einsum("cv,v->c", self._arrays["scene.weights"], scene)
        if (looks + self._arrays["scene.bias"]).argmax() != log_probs.argmax():
            return False
        posture, room = (likeness(self._arrays[name], scene) for name in ("postures", "rooms"))
        return posture > max(room, self._arrays["least_likeness"].item())


def likeness(examples: np.ndarray, features: np.ndarray) -> float:
    """The cosine to the nearest of the unit-length examples."""
    return float(np.einsum("ef,f->e", examples, features).max() / np.linalg.norm(features))
