"""Decoded audio, kept by the files' content: a folder that was moved, copied or touched is not decoded again."""

import hashlib
import json
import os
import shutil
import stat
from contextlib import ExitStack, suppress
from pathlib import Path

from wavesweep.audio.decode import ANY_LENGTH, USUAL_LIMITS, AudioError, Limits, opened, read_origin
from wavesweep.core.folder import Folder
from wavesweep.core.local import cache_folder, lock
from wavesweep.data.clip import Clip, Listing
from wavesweep.data.decoding import Wanted, fill_store
from wavesweep.data.store import Store

VERSION = 2  # raise it whenever decoding, or anything that a store remembers, changes
LARGE_FILE_BYTES = 100_000_000

# Held until this process ends, since a worker may start and map a store at any time.
_in_use: dict[str, object] = {}


def decoded(listing: Listing, source: str, sample_rate: int) -> tuple[Store, dict[str, str], dict[str, str]]:
    """The store; each clip's key in it; and the reason for each clip that has none. Clips go by name."""
    home = cache_folder("audio")
    record_name = f"{_digest([str(listing.root.resolve()), Path(source).name, sample_rate])}.json"
    record = json.loads((home / record_name).read_text()) if (home / record_name).exists() else {}
    files, unreadable = _contents(listing, record.get("files", {}))
    clips = [clip for clip in listing.clips if clip.path in files]
    keys = {clip.name: files[clip.path][0] + (_digest(clip.span) if clip.span else "") for clip in clips}
    name = _digest([VERSION, sample_rate, sorted(set(keys.values()))])
    earlier = [other for other in record.get("stores", []) if other != name]

    def note(stores: list[str]) -> None:
        if record != (now := {"files": files, "stores": stores}):
            Folder.local(home).write(record_name, json.dumps(now))

    if str(home / name) not in _in_use:
        _in_use[str(home / name)] = lock(home / f"{name}.use", shared=True)
    note([*earlier, name])  # first, so that a half-made store is cleared away later
    with lock(home / f"{name}.make"), ExitStack() as borrowed:
        if not Store.is_whole(home / name):
            for other in earlier:
                borrowed.enter_context(lock(home / f"{other}.use", shared=True))
            donors = [Store(home / other) for other in earlier if Store.is_whole(home / other, VERSION)]
            wanted = {keys[clip.name]: Wanted(listing.root / clip.path, clip.span, _limits(clip)) for clip in clips}
            fill_store(home / name, wanted, sample_rate, donors, VERSION)
    note([*(other for other in earlier if not _dropped(home, other)), name])

    store = Store(home / name)
    reasons = {clip.name: unreadable.get(clip.path) or store.reasons.get(keys[clip.name]) for clip in listing.clips}
    damaged = {clip: reason for clip, reason in reasons.items() if reason}
    return store, {clip: key for clip, key in keys.items() if clip not in damaged}, damaged


def _dropped(home: Path, name: str) -> bool:
    with suppress(BlockingIOError), lock(home / f"{name}.use", wait=False):
        shutil.rmtree(home / name, ignore_errors=True)
        return True
    return False


def _limits(clip: Clip) -> Limits:
    return ANY_LENGTH if clip.is_negative else USUAL_LIMITS


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:20]


def _contents(listing: Listing, known: dict[str, list[str]]) -> tuple[dict[str, list[str]], dict[str, str]]:
    """Each file's hash and stamp, and why the others cannot be read. An unchanged stamp spares the reading."""
    files, unreadable, root = {}, {}, str(listing.root)
    for path, clip in {clip.path: clip for clip in listing.clips}.items():
        file = os.path.join(root, path)  # noqa: PTH118 - pathlib would take most of a warm start
        try:
            status = os.stat(file)  # noqa: PTH116
            stamp = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            files[path] = known[path] if known.get(path, "  ")[1] == stamp else [_content(file, status, clip), stamp]
        except AudioError as error:
            unreadable[path] = error.reason
        except (OSError, ValueError) as error:
            unreadable[path] = f"{getattr(error, 'strerror', 'Not a path')}. Check the path, and data.root."
    return files, unreadable


def _content(file: str, status: os.stat_result, clip: Clip) -> str:
    if not stat.S_ISREG(status.st_mode):
        raise AudioError(file, "not a regular file. Check the path.")
    if status.st_size > LARGE_FILE_BYTES and not clip.is_negative:
        read_origin(file)  # one that is too long is refused before it is read
    with opened(file) as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:20]  # type: ignore[call-overload]
