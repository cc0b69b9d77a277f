"""A search against the clock: every candidate trains briefly, and those that do well train again for longer."""

import itertools
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from wavesweep.evaluation.trial import CANDIDATE, Params, Trial
from wavesweep.study.distributions import label
from wavesweep.study.pace import Effort, Pace
from wavesweep.study.proposals import Proposer
from wavesweep.study.ranking import LATENCY
from wavesweep.study.space import Space
from wavesweep.study.strategy import Strategy


class Heat(NamedTuple):
    time: float
    """Its share of the time that is left."""
    fewest_waves: int
    """However many slots there are, so that each round's trials are longer than the last's."""
    most_training: float
    """Of what the study file asks for. Time that this saves goes to other settings."""


HEATS = (Heat(0.13, 4, 1 / 12), Heat(0.2, 2, 1 / 4))
SECOND_HEAT_PLACES = 4
CANDIDATES_VARIED = 3
TIME_MARGIN = 1.1
LEAST_GROWTH = 1.3


class Round(NamedTuple):
    number: int
    """The heats come first. A final follows, and one more each time that the study is given much more time."""
    seconds: float
    """For each trial."""
    ends: float
    """On the study's clock."""

    @property
    def is_final(self) -> bool:
        return self.number >= len(HEATS)


class Race(Strategy):
    """Each round trains from scratch with a new seed, since a schedule that has run its course cannot be resumed."""

    def trials(self) -> Iterator[Trial | None]:
        round_ = self._resumed()
        while True:
            if round_.number:
                yield from self._promotions(round_)
                yield from self._variations(round_)
            else:
                yield from self._first_tries(round_)
            if round_.is_final:
                return
            round_ = self._noted(self._planned(round_.number + 1, round_.seconds))

    @cached_property
    def _pace(self) -> Pace:
        return Pace(self.problem, self.record.trials)

    @cached_property
    def _proposers(self) -> dict[str | None, Proposer]:
        seed = self.definition.file.search.seed
        return {
            each.name: Proposer(Space([each], False), self.problem, seed, [*self.starts, each.middle])
            for each in self.definition.space.candidates
        }

    @cached_property
    def _full_training(self) -> dict[str | None, Params]:
        return {each.name: each.length_of_training for each in self.definition.space.candidates}

    def _resumed(self) -> Round:
        noted: dict[str, Any] | None = self.record.notes.get("race")
        if not noted:
            return self._noted(self._planned(0))
        old = Round(*noted["round"])
        if noted["asked"] == self.budget.asked:
            return old
        new = self._planned(old.number)
        if new.seconds < LEAST_GROWTH * old.seconds or not old.is_final:
            return self._noted(old._replace(ends=new.ends))
        return self._noted(new._replace(number=old.number + 1))

    def _noted(self, round_: Round) -> Round:
        self.record.note("race", {"asked": self.budget.asked, "round": list(round_)})
        return round_

    def _planned(self, number: int, least_seconds: float = 0) -> Round:
        busy = [self._pace.seconds(trial) - trial.seconds for trial in self.record.trials if trial.status == "running"]
        left, waves = self.budget.left - max([0, *busy]), self.waves(self._places(number) * len(self.lanes))
        if number < len(HEATS):
            time, waves = HEATS[number].time * left, max(waves, HEATS[number].fewest_waves)
        else:
            time = left * waves / (TIME_MARGIN * (waves + self._closing_seconds(1, seeds=1)))
        return Round(number, max(time / waves, least_seconds), self.budget.elapsed + max([0, *busy]) + time)

    def _places(self, number: int) -> int:
        """How many configurations a round trains in each test fold, at the least."""
        places = (len(self._proposers), SECOND_HEAT_PLACES)
        return min(places[number], places[0]) if number < len(HEATS) else max(self.selection.confirm.finalists, 1)

    def _closing_seconds(self, trial_seconds: float, seeds: int) -> float:
        reruns = self.selection.confirm.finalists * min(seeds, self.selection.confirm.seeds) * len(self.lanes)
        return self.waves(reruns) * trial_seconds + self.refit_seconds(trial_seconds)

    def _first_tries(self, round_: Round) -> Iterator[Trial]:
        for name, (test_fold, _) in itertools.product(self._proposers, self.lanes):
            lane = self.lanes[test_fold, 0]
            needs_winner = not any(trial.has_model or trial.status == "running" for trial in lane)
            if name not in map(_name, lane) and (needs_winner or self._has_room(lane, round_.seconds)):
                trial = self._proposed(name, test_fold, [])
                yield self._entered(trial, round_, self._effort(trial, round_))

    def _promotions(self, round_: Round) -> Iterator[Trial | None]:
        """A place goes to the best that has ended so far, so that no slot waits for a round's last trial."""
        places = self._places(round_.number)
        for place, lane in itertools.product(range(places), self.lanes.values()):
            if sum(trial.round == round_.number for trial in lane) > place:
                continue
            while self._must_wait(lane, round_, is_last_place=place + 1 == places):
                yield None
            for best in self._waiting(lane, round_)[:1]:
                trial = Trial(id=len(self.record.trials), params=self._asked(best), seed=0, test_fold=best.test_fold)
                trial.metrics = self.problem.sizes(trial.params)
                if self._has_room(lane, (effort := self._effort(trial, round_)).seconds):
                    yield self._entered(trial, round_, effort)

    def _must_wait(self, lane: list[Trial], round_: Round, is_last_place: bool) -> bool:
        """A place is kept for each trial that has yet to end, since it may be the best."""
        unfinished = sum(trial.status == "running" and trial.round < round_.number for trial in lane)
        free = self._places(round_.number) - sum(trial.round == round_.number for trial in lane)
        return bool(unfinished) and (is_last_place or unfinished >= free or not self._waiting(lane, round_))

    def _waiting(self, lane: list[Trial], round_: Round) -> list[Trial]:
        """Best first, but each candidate's best before any second. One that is fully trained needs no place."""
        goal, present = self.problem.goal, [trial for trial in lane if trial.round == round_.number]
        taken = {label(self._asked(trial)) for trial in lane if trial.share == 1 or trial.round == round_.number}
        unfinished = [trial for trial in goal.usable(lane) if trial.share < 1 and trial.round < round_.number]
        latest = max((trial.round for trial in unfinished), default=0)
        ranked = goal.best_first(t for t in unfinished if t.round == latest and label(self._asked(t)) not in taken)
        return sorted(ranked, key=lambda trial: _name(trial) in map(_name, present))

    def _variations(self, round_: Round) -> Iterator[Trial | None]:
        """Other settings of the leading candidates, for as long as the round has time."""
        open_lanes, used_up = list(self.lanes.values()), set[tuple[int, str | None]]()
        while open_lanes:
            lane = min(open_lanes, key=len)
            while not self._leaders(lane) and any(trial.status == "running" for trial in lane):
                yield None
            names = [name for name in self._leaders(lane) if (lane[0].test_fold, name) not in used_up]
            if not names:
                open_lanes.remove(lane)
                continue
            name = names[len(lane) % len(names)]
            own = [t for t in lane if _name(t) == name and (t.round == round_.number or t.share == 1)]
            trial = self._proposed(name, lane[0].test_fold, own)
            if trial.reason or trial.params in map(self._asked, own):
                used_up.add((trial.test_fold, name))
            elif self._has_spare_time(lane, round_, effort := self._effort(trial, round_)):
                yield self._entered(trial, round_, effort)
            else:
                open_lanes.remove(lane)

    def _leaders(self, lane: list[Trial]) -> list[str | None]:
        """None once a score is perfect, since other settings could then win only by luck."""
        goal = self.problem.goal
        ranked = goal.best_first(goal.usable(lane))
        is_perfect = ranked and goal.objectives == [goal.score] and ranked[0].metrics[goal.score] == 1
        if not ranked:  # all are too slow, and smaller settings of the quickest may not be
            ranked = sorted((trial for trial in lane if trial.has_model), key=lambda t: t.metrics.get(LATENCY, 0))
        return [] if is_perfect else list(dict.fromkeys(map(_name, ranked)))[:CANDIDATES_VARIED]

    def _has_room(self, lane: list[Trial], seconds: float) -> bool:
        return len(lane) < self.definition.trials_per_cell and self.budget.allows(seconds)

    def _has_spare_time(self, lane: list[Trial], round_: Round, effort: Effort) -> bool:
        if not round_.is_final:
            is_in_time = self.budget.elapsed + effort.seconds <= round_.ends
            return is_in_time and 2 * len(lane) < self.definition.trials_per_cell
        rivals = [self._pace.seconds(trial) for trial in lane if trial.round == round_.number]
        closing = self._closing_seconds(max([effort.seconds, *rivals]), self.selection.confirm.seeds)
        return self._has_room(lane, TIME_MARGIN * (effort.seconds + closing))

    def _asked(self, trial: Trial) -> Params:
        """Its configuration, with all the training that the study file asks for."""
        return trial.params | self._full_training[_name(trial)]

    def _proposed(self, name: str | None, test_fold: int, earlier: list[Trial]) -> Trial:
        as_asked = [trial.model_copy(update={"params": self._asked(trial)}) for trial in earlier]
        return self._proposers[name].propose(len(self.record.trials), 0, test_fold, as_asked)

    def _effort(self, trial: Trial, round_: Round) -> Effort:
        if trial.reason:
            return Effort({}, 1.0, 0.0)
        most = 1.0 if round_.is_final else HEATS[round_.number].most_training
        return self._pace.within(round_.seconds, trial.params, most, steps_alone=not round_.is_final)

    def _entered(self, trial: Trial, round_: Round, effort: Effort) -> Trial:
        trial.params, trial.round, trial.share = trial.params | effort.settings, round_.number, effort.share
        trial.seed = self.definition.file.search.seed + len(self.lanes[trial.test_fold, 0])
        return self.enter(trial)


def _name(trial: Trial) -> str | None:
    return trial.params.get(CANDIDATE)
