"""What each trial gets of the machines, and so how many run at once."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from wavesweep.cluster import joined
from wavesweep.cluster.machine import Machine, gpu_memory_here
from wavesweep.study.definition import Definition

MOST_ON_A_GPU = 8  # they take turns, and more only wait longer
USUAL_GPU_BYTES = 16 * 2**30  # assumed for a cluster that has yet to start a GPU node
LOOK_EVERY_SECONDS = 2
LEAST_ASKED_FOR = 4


@dataclass(frozen=True)
class Share:
    """One trial's. It has `workers` processes, each with these CPUs and GPUs."""

    cpus: float
    gpus: float
    workers: int

    @property
    def threads(self) -> int:
        return max(1, int(self.cpus))

    def processes_on(self, machine: Machine) -> int:
        def fitting(wanted: float, present: int) -> int:
            # No share spans two GPUs.
            return int(present // wanted) if wanted >= 1 else present * int(1 / wanted + 1e-6)

        return min([fitting(self.cpus, machine.cpus), *([fitting(self.gpus, machine.gpus)] if self.gpus else [])])

    def trials_on(self, machines: list[Machine]) -> int:
        return sum(map(self.processes_on, machines)) // self.workers


class Allotment:
    def __init__(self, definition: Definition, is_cluster: bool) -> None:
        """Refuses what no machine can ever give, for which Ray would wait forever."""
        self.is_cluster, self.asked, self._most = is_cluster, definition.file.resources, definition.file.search.workers
        self.machines = joined.living_machines() if is_cluster else [Machine.here()]
        self._possible = joined.possible_machines() if is_cluster else []
        self._looked = time.monotonic()
        has_gpus = any(machine.gpus for machine in self._reachable)
        gpus = float(has_gpus) if self.asked.gpus == "auto" else self.asked.gpus
        self.share = Share(self.asked.cpus, gpus, self.asked.workers)
        if not self.share.trials_on(self._reachable):
            raise definition.document.error(*self._shortage())

    @property
    def slots(self) -> int:
        """How many jobs may be under way. Where a cluster can grow, those that wait make it grow."""
        if self.is_cluster and time.monotonic() - self._looked > LOOK_EVERY_SECONDS:
            self.machines, self._looked = joined.living_machines(), time.monotonic()
        now, limit = self.share.trials_on(self.machines), self.share.trials_on(self._possible)
        return max(1, min(max(now, min(limit, max(2 * now, LEAST_ASKED_FOR))), self._most or now + limit))

    @property
    def memory(self) -> float:
        """Bytes for each of a trial's processes."""
        most = (self._most or math.inf) * self.share.workers
        counts = ((machine.memory, min(self.share.processes_on(machine), most)) for machine in self._reachable)
        return min((memory / count for memory, count in counts if memory and count), default=math.inf)

    def pack_gpus(self, need: Callable[[], float]) -> None:
        """Under `gpus: auto`, share each GPU among as many trials as its memory holds. `need` gives a trial's bytes."""
        if self.asked.gpus != "auto" or not self.share.gpus or self.share.workers > 1:
            return
        present = (joined.gpu_memory() if self.is_cluster else gpu_memory_here()) or USUAL_GPU_BYTES
        self.share = Share(self.share.cpus, gpu_share(self._reachable, self.share, present / need(), self._most), 1)

    @property
    def _reachable(self) -> list[Machine]:
        return max(self.machines, self._possible, key=lambda each: sum(m.cpus + m.gpus for m in each))

    def _shortage(self) -> tuple[tuple[str, ...], str]:
        share, holder = self.share, "the cluster's largest node" if self.is_cluster else "this machine"
        for name in ("cpus", "gpus"):
            wanted, present = getattr(share, name), max(getattr(machine, name) for machine in self._reachable)
            if wanted > present:
                return ("resources", name), (
                    f"each trial asks for {wanted:g} {name[:3].upper()}(s), and {holder} has {present}. "
                    f"Lower it{' or write auto' * (name == 'gpus')}{', or add a node' * self.is_cluster}."
                )
        return ("resources", "workers"), (
            f"each trial asks for {share.workers} worker(s) of {share.cpus:g} CPU(s) and {share.gpus:g} GPU(s), and "
            f"there is room for {sum(map(share.processes_on, self._reachable))}. Lower it."
        )


def gpu_share(machines: list[Machine], share: Share, held_by_memory: float, most_trials: int | None) -> float:
    """No smaller than it need be, since Ray fills one GPU before it starts on the next."""
    with_gpus = [machine for machine in machines if machine.gpus]
    fed = max(math.ceil(machine.cpus // share.cpus / machine.gpus) for machine in with_gpus)
    wanted = math.ceil(most_trials / sum(machine.gpus for machine in with_gpus)) if most_trials else fed
    count = max(1, min(MOST_ON_A_GPU, int(held_by_memory), fed, wanted))
    return math.floor(10_000 / count) / 10_000  # Ray counts in these steps
