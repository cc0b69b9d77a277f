"""Keep what is served equal to the registry's champions."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from wavesweep.core.console import say
from wavesweep.core.errors import describe
from wavesweep.core.folder import Folder
from wavesweep.evaluation.summary import SYNTHETIC_NOTICE
from wavesweep.serving.hosts import Host
from wavesweep.serving.release import Release
from wavesweep.serving.served import Served
from wavesweep.serving.settings import ServingSettings
from wavesweep.tracking.registry import Champion, champions, fetched

POLL_SECONDS = 2
RETRY_SECONDS = 300
PREPARED_AT_ONCE = 4


def releases(workspace: Folder, wanted: Sequence[Champion]) -> list[Release]:
    def release(champion: Champion) -> Release:
        with fetched(workspace, champion) as bundle:
            return Release.of(champion.name, champion.version, bundle)

    if len(wanted) == 1:  # in the caller's thread, since a pool's would keep a stopped command waiting
        return [release(wanted[0])]
    with ThreadPoolExecutor(PREPARED_AT_ONCE) as pool:
        return list(pool.map(release, wanted))


class Fleet:
    def __init__(self, workspace: Folder, host: Host, settings: ServingSettings) -> None:
        self.workspace, self.host, self.settings = workspace, host, settings
        self.models: dict[str, Served] = {}
        self.failed: dict[Champion, float] = {}
        """Champions that could not be loaded, and when."""

    def take_up(self, release: Release) -> None:
        """The new version starts beside the old one, which ends after its last request."""
        old = self.models.get(release.name)
        self.models[release.name] = Served(release, self.host.start(release), self.settings)
        notice = f" {SYNTHETIC_NOTICE}" if release.manifest.origin.get("synthetic") else ""
        say(f"Serving version {release.version} of {release.name}.{notice}")
        if old:
            time.sleep(0.1)  # a request that has just looked it up may not have counted itself yet
            while old.requests:
                time.sleep(0.1)
            self.host.stop(old.release)

    def follow_in_background(self) -> threading.Event:
        """Until the event is set."""
        stopped = threading.Event()
        threading.Thread(target=self._follow, args=[stopped], daemon=True).start()
        return stopped

    def _follow(self, stopped: threading.Event) -> None:
        complaint = None
        while not stopped.wait(POLL_SECONDS):
            try:
                wanted, complaint = champions(self.workspace), None
            except Exception as error:
                if not complaint:
                    say(complaint := f"The registry cannot be read, so the models stay as they are. {describe(error)}")
                continue
            self.failed = {each: when for each, when in self.failed.items() if each in wanted}
            for champion in filter(self._is_due, wanted):
                try:
                    self.take_up(*releases(self.workspace, [champion]))
                    self.failed.pop(champion, None)
                except Exception as error:
                    self.failed = self.failed | {champion: time.monotonic()}
                    say(f"Version {champion.version} of {champion.name} is not served. {describe(error)}")

    def _is_due(self, champion: Champion) -> bool:
        if champion.name in self.models and self.models[champion.name].release.version == champion.version:
            return False
        return champion not in self.failed or time.monotonic() - self.failed[champion] > RETRY_SECONDS
