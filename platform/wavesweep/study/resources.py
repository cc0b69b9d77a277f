"""What each trial gets of the machines, and so how many run at once."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from wavesweep.cluster import joined
from wavesweep.cluster.machine import Machine, gpu_memory_here
from wavesweep.study.definition import Definition

MOST_ON_A_GPU = 8  # they take turns, and more only wait longer
USUAL_GPU_BYTES = 16 * 2**30  # assumed where none of a cluster's GPUs is free to ask
LOOK_EVERY_SECONDS = 2
WAITING_SHARE = 0.25
MOST_SLOTS = 10_000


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
        """Refuses what no machine can give, for which Ray would wait forever."""
        self.is_cluster, self.asked, self._most = is_cluster, definition.file.resources, definition.file.search.workers
        self._look()
        if is_cluster and not self._share().trials_on(self.machines):
            share = self._share()
            joined.summon([{"CPU": share.cpus, "GPU": share.gpus}] * share.workers)
            self._look()
        self.share = self._share()
        if not self.share.trials_on(self.machines):
            raise definition.document.error(*self._shortage())

    @property
    def slots(self) -> int:
        """How many jobs may be under way. On a cluster a few more wait, which is what makes an autoscaler add nodes."""
        if self.is_cluster and time.monotonic() - self._looked > LOOK_EVERY_SECONDS:
            self._look()
        room = self.share.trials_on(self.machines)
        return min(room + self.is_cluster * max(1, int(WAITING_SHARE * room)), self._most or MOST_SLOTS)

    @property
    def memory(self) -> float:
        """Bytes for each of a trial's processes."""
        most = (self._most or math.inf) * self.share.workers
        counts = ((machine.memory, min(self.share.processes_on(machine), most)) for machine in self.machines)
        return min((memory / count for memory, count in counts if memory and count), default=math.inf)

    def pack_gpus(self, need: Callable[[], float]) -> None:
        """Under `gpus: auto`, share each GPU among as many trials as its memory holds. `need` gives a trial's bytes."""
        if self.asked.gpus != "auto" or not self.share.gpus or self.share.workers > 1:
            return
        present = (joined.gpu_memory() if self.is_cluster else gpu_memory_here()) or USUAL_GPU_BYTES
        self.share = Share(self.share.cpus, gpu_share(self.machines, self.share, present / need(), self._most), 1)

    def _look(self) -> None:
        self.machines = joined.living_machines() if self.is_cluster else [Machine.here()]
        self._looked = time.monotonic()

    def _share(self) -> Share:
        gpus = float(any(machine.gpus for machine in self.machines)) if self.asked.gpus == "auto" else self.asked.gpus
        return Share(self.asked.cpus, gpus, self.asked.workers)

    def _shortage(self) -> tuple[tuple[str, ...], str]:
        share, holder = self.share, "the cluster's largest node" if self.is_cluster else "this machine"
        for name in ("cpus", "gpus"):
            wanted, present = getattr(share, name), max(getattr(machine, name) for machine in self.machines)
            if wanted > present:
                return ("resources", name), (
                    f"each trial asks for {wanted:g} {name[:3].upper()}(s), and {holder} has {present}. "
                    f"Lower it{' or write auto' * (name == 'gpus')}{', or add a node' * self.is_cluster}."
                )
        return ("resources", "workers"), (
            f"each trial asks for {share.workers} worker(s) of {share.cpus:g} CPU(s) and {share.gpus:g} GPU(s), and "
            f"there is room for {sum(map(share.processes_on, self.machines))}. Lower it."
        )


def gpu_share(machines: list[Machine], share: Share, held_by_memory: float, most_trials: int | None) -> float:
    """No smaller than it need be, since Ray fills one GPU before it starts on the next."""
    with_gpus = [machine for machine in machines if machine.gpus]
    fed = max(math.ceil(machine.cpus // share.cpus / machine.gpus) for machine in with_gpus)
    wanted = math.ceil(most_trials / sum(machine.gpus for machine in with_gpus)) if most_trials else fed
    count = max(1, min(MOST_ON_A_GPU, int(held_by_memory), fed, wanted))
    return math.floor(10_000 / count) / 10_000  # Ray counts in these steps
