"""What each trial gets of the machine, and so how many run at once."""

from dataclasses import dataclass

from wavesweep.cluster.machine import Machine
from wavesweep.study.definition import Definition


@dataclass(frozen=True)
class Allotment:
    machine: Machine
    cpus: float
    gpus: float
    slots: int

    @property
    def memory(self) -> int:
        return self.machine.memory // self.slots

    @property
    def threads(self) -> int:
        return max(1, int(self.cpus))


def allot(definition: Definition, machine: Machine) -> Allotment:
    """Refuses what the machine can never give, for which Ray would wait forever."""
    asked = definition.file.resources
    gpus = min(machine.gpus, 1) if asked.gpus == "auto" else asked.gpus
    for name, wanted, present in (("cpus", asked.cpus, machine.cpus), ("gpus", gpus, machine.gpus)):
        if wanted > present:
            raise definition.document.error(
                ("resources", name),
                f"each trial asks for {wanted:g} {name[:3].upper()}(s), and this machine has {present}. "
                f"Lower it{' or write auto' if name == 'gpus' else ''}.",
            )

    def fitting(wanted: float, present: int) -> int:
        return int(present // wanted) if wanted >= 1 else present * int(1 / wanted)  # no share spans two GPUs

    bounds = [fitting(asked.cpus, machine.cpus), gpus and fitting(gpus, machine.gpus), definition.file.search.workers]
    return Allotment(machine, asked.cpus, gpus, min(int(bound) for bound in bounds if bound))
