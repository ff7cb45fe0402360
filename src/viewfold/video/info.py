"""What a video is, from its header wherever that can be trusted."""

import re
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import av
from av.container import InputContainer
from av.video.reformatter import ColorRange

from viewfold.base.errors import VideoError
from viewfold.base.files import PathLike
from viewfold.video.container import check_whole, open_video
from viewfold.video.folder import first_picture, list_frames
from viewfold.video.geometry import MAX_FPS, Geometry, check_rate, stream_geometry
from viewfold.video.scan import DEFAULT_FPS, Scan, scan_packets


class Version(NamedTuple):
    """A path as it is now: what is cached about it ends when it changes."""

    path: Path
    size: int
    modified_ns: int
    is_folder: bool


@dataclass(frozen=True)
class VideoInfo:
    """The upright size, mean frame rate, length and bitrate of a video as supplied."""

    width: int
    height: int
    fps: float
    duration_s: float
    codec: str
    frame_bytes: int = field(repr=False, compare=False)  # in memory, ready for an encoder
    _bits_per_second: Callable[[], float] = field(repr=False, compare=False)

    @property
    def kbps(self) -> float:
        """The video packets' bytes over the time recorded. The first use reads the whole file."""
        return self._bits_per_second() / 1000


def probe(path: PathLike, *, fps: float | None = None, bayer: str | None = None) -> VideoInfo:
    """Check a video file or a folder of frames, or raise `VideoError` with the cause.

    `fps` (25 by default) and `bayer` describe a folder of frames; a file has its own.
    """
    version = file_version(path)
    if version.is_folder:
        return _probe_folder(version, DEFAULT_FPS if fps is None else fps, bayer)
    return _probe_file(version)


def file_version(path: PathLike) -> Version:
    path = (path if isinstance(path, Path) else Path(path)).absolute()
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise VideoError(f"There is no video at {path} ({reason}). Check the path.") from error
    if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        raise VideoError(f"{path} is a pipe or a device. Save the video to a file first.")
    return Version(path, status.st_size, status.st_mtime_ns, stat.S_ISDIR(status.st_mode))


@lru_cache(maxsize=64)
def scan_file(version: Version) -> Scan:
    with open_video(version.path) as (container, stream):
        return scan_packets(container, stream)


@lru_cache(maxsize=65536)
def _probe_file(version: Version) -> VideoInfo:
    path = version.path
    with open_video(path) as (container, stream):
        check_whole(path, version.size, stream)
        geometry, codec = stream_geometry(stream, path), stream.codec_context.codec.canonical_name
        frame_bytes = _frame_bytes(stream.codec_context, geometry)
        timing = _header_timing(container, stream)
        if timing is None:
            scan = scan_packets(container, stream)
            _check_length(scan.frames, path)
            timing = scan.fps, scan.duration_s
    check_rate(timing[0], path)
    rate = partial(_file_rate, version)
    return VideoInfo(geometry.width, geometry.height, *timing, codec, frame_bytes, rate)


def _frame_bytes(stored: av.VideoCodecContext | av.VideoFrame, shown: Geometry) -> int:
    """A decoded frame and, unless an encoder takes it as it is, its converted copy."""
    layout = stored.format or av.VideoFormat("rgb24")
    as_it_is = (
        layout.name == "yuv420p"
        and stored.color_range != ColorRange.JPEG
        and shown == Geometry(stored.width // 2 * 2, stored.height // 2 * 2)
    )
    copy = 0 if as_it_is else shown.width * shown.height * 3 // 2
    return stored.width * stored.height * layout.padded_bits_per_pixel // 8 + copy


def _header_timing(container: InputContainer, stream: av.VideoStream) -> tuple[float, float] | None:
    """Frame rate and duration, if the header agrees with itself."""
    index, name = stream.index_entries, container.format.name
    fps, tick_s = float(stream.average_rate or 0), float(stream.time_base)
    if name.startswith("matroska"):
        tag = re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", ""))
        if not tag or stream.start_time != 0:
            return None
        duration_s = int(tag[1]) * 3600 + int(tag[2]) * 60 + float(tag[3])
    elif name.startswith(("mov", "avi")) and len(index) == stream.frames > 2:
        duration_s = (stream.duration or 0) * tick_s
    else:
        return None
    steady = 0.8 < fps / float(stream.guessed_rate or MAX_FPS) < 1.25
    return (fps, duration_s) if steady and fps < MAX_FPS and fps * duration_s > 2 else None


@lru_cache(maxsize=65536)
def _file_rate(version: Version) -> float:
    scan = scan_file(version)
    return 8 * scan.bytes * scan.fps / max(1, scan.frames)


@lru_cache(maxsize=65536)
def _probe_folder(version: Version, fps: float, bayer: str | None) -> VideoInfo:
    folder = version.path
    check_rate(fps, folder)
    files = list_frames(folder)
    _check_length(len(files), folder)
    picture = first_picture(files, bayer)
    codec, rate = files[0].suffix[1:].lower(), partial(_folder_rate, folder, fps)
    size = picture.width, picture.height
    frame_bytes = _frame_bytes(picture, Geometry(*size))
    return VideoInfo(*size, fps, len(files) / fps, codec, frame_bytes, rate)


def _folder_rate(folder: Path, fps: float) -> float:
    files = list_frames(folder)
    return 8 * sum(file.stat().st_size for file in files) * fps / len(files)


def _check_length(frames: int, path: Path) -> None:
    if frames < 2:
        holds = "only one frame" if frames else "no frames"
        raise VideoError(f"{path} is too short: it has {holds}. Use a longer video.")
