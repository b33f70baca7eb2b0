"""From labelled states to a model that the engine can load, for either network."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from math import comb

import numpy as np
from numpy.typing import NDArray

from ...errors import PitchpulseError
from ...models.appraisal import Appraiser
from ...models.metadata import Metadata, Source
from ...models.race import Race
from ...models.set_pieces import RATED, Rates
from ...models.value import ValueModel, default_metadata, default_rates
from ...schema.outcomes import OUTCOME_NAMES, ZONES, Zones
from ...schema.play import SHOT
from ...tracking.states import States
from ..arithmetic import steady_arithmetic
from ..data.dataset import UNKNOWN, Dataset
from .default import DefaultSettings, fit_default
from .export import export
from .goal import with_goal
from .network import DefaultNetwork, network_of
from .paper import PaperNetwork, PaperSettings, PaperTrainer
from .race import FEWEST_FLIGHTS, fit_foresight, fit_race

THREAT, GOAL = RATED
SMOOTHING_S = 0.2
SWING_S = 4.0
SURGE_SHARE = 0.02
"""Of possessions, which makes ten or twenty surges in a match of continuous play."""


def choose_outcomes(
    data: Dataset, names: Sequence[str], base: ValueModel | None = None, paper: bool = False
) -> tuple[str, ...]:
    """The named outcomes in their fixed order or, if none is named, all that the data or `base` can teach."""
    if unknown := [name for name in names if name not in OUTCOME_NAMES]:
        raise PitchpulseError(f"there is no outcome {unknown[0]!r}: choose from {', '.join(OUTCOME_NAMES)}")
    if not names:
        names = [name for name in (base.outcomes if base else OUTCOME_NAMES) if base or _teaches(data, name)]
        names = [name for name in names if name != GOAL] + [GOAL] * (THREAT in names and not paper)
    if GOAL in names and THREAT not in names:
        raise PitchpulseError("goal is worked out from threat, so --outcomes needs that too")
    chosen: tuple[str, ...] = tuple(name for name in OUTCOME_NAMES if name in names)
    if base is None:
        _check_labels(data, chosen or tuple(ZONES)[:1])
    return chosen


def _teaches(data: Dataset, outcome: str) -> bool:
    labels = data.labels_of([outcome])
    return bool((labels == 0).any() and (labels == 1).any())


def _check_labels(data: Dataset, outcomes: Sequence[str], where: str = "") -> None:
    for outcome in outcomes:
        if outcome != GOAL and not _teaches(data, outcome):
            advice = (
                f"give match files with official shots, --shots, or a table with a {outcome} column"
                if outcome not in ZONES
                else "add more play"
            )
            raise PitchpulseError(
                f"{where}the data lacks successes or failures to learn {outcome} from: {advice}"
            )


class Learner:
    """Trains one kind of network on a dataset, or on all but one of its matches."""

    def __init__(
        self,
        data: Dataset,
        outcomes: tuple[str, ...],
        settings: DefaultSettings | PaperSettings,
        zones: Zones,
        sources: tuple[Source, ...] = (),
        base: ValueModel | None = None,
        rates: Rates | None = None,
    ) -> None:
        """`base` is a model to tune. Without `rates`, it or else the default model gives them."""
        self.data, self.outcomes, self.settings, self.zones = data, outcomes, settings, zones
        self.sources = (*(base.metadata.data if base else ()), *sources)
        self.base, self.rates = base, rates or (base.rates if base else default_rates())
        self._learned = [name for name in outcomes if name != GOAL]
        self._start = network_of(base, self._learned) if base else None
        if GOAL in outcomes and isinstance(settings, PaperSettings):
            raise PitchpulseError("the paper's network does not learn goal: leave that out of --outcomes")
        if base and isinstance(settings, PaperSettings):
            raise PitchpulseError("--from tunes the default network, not the paper's")
        if base and base.zones != zones:
            raise PitchpulseError(f"{base.name} was trained for other zones: give {zone_options(base.zones)}")
        self.on_batch: Callable[[], None] = lambda: None
        self.name = "paper" if isinstance(settings, PaperSettings) else "default"
        self.name = "tuned" if base else self.name
        self.name += " positions" * settings.positions_only
        if isinstance(settings, PaperSettings):
            self._paper = PaperTrainer(data, outcomes, settings, lambda: self.on_batch())

    def again(self, data: Dataset, batches: int) -> Learner:
        """One that learns in the same way from other data, for a set number of batches."""
        settings = replace(self.settings, batches=batches)
        if isinstance(settings, PaperSettings):
            settings = replace(settings, early_stopping=False)
        learner = Learner(data, self.outcomes, settings, self.zones, (), self.base, self.rates)
        learner.on_batch = self.on_batch
        return learner

    def most_batches(self, *, each_left_out: bool) -> int:
        """How long a progress bar should be. Early stopping may need fewer."""
        matches = len(self.data.matches)
        runs = matches if each_left_out else 2
        if isinstance(self.settings, PaperSettings) and self.settings.early_stopping:
            runs += comb(matches, 2) if each_left_out else len(self._paper.data.matches)
        return runs * self.settings.batches

    @steady_arithmetic()
    def fit(self, *left_out: str) -> tuple[DefaultNetwork | PaperNetwork, bytes]:
        """The network, and its ONNX file."""
        data, settings, base = self.data.without(*left_out), self.settings, self.base
        if base is None:
            _check_labels(data, self.outcomes, "".join(f"without the match {match}, " for match in left_out))
        if isinstance(settings, PaperSettings):
            network, batches = self._paper.fit(left_out)
            encoder = "pitch{}/1"
        else:
            network = fit_default(data, self._learned, settings, self.on_batch, self._start)
            if GOAL in self.outcomes:
                network = with_goal(network, data, self.rates, 0.0 if settings.positions_only else 1.0)
            encoder, batches = "situation{}/2", settings.batches

        def exported(race: Race, surge: float = 1.0) -> bytes:
            metadata = Metadata(
                encoder=encoder.format("-positions" * settings.positions_only),
                outcomes=self.outcomes,
                zones=self.zones,
                smoothing_s=SMOOTHING_S,
                surge=surge,
                race=race,
                rates=self.rates,
                data=self.sources,
                settings=asdict(settings)
                | {"batches_learned": batches}
                | ({"from": base.name} if base else {}),
            )
            return export(network, metadata)

        # Loading it here puts the model through every check that the engine will.
        race = base.race if base else default_metadata().race or Race()
        model = ValueModel(exported(race), self.name)
        if (data.fate != UNKNOWN).sum() >= FEWEST_FLIGHTS:
            random = np.random.default_rng(settings.seed)
            race = fit_race(data, race if base else Race(), random)
            if self.outcomes[0] == THREAT:
                race = fit_foresight(
                    data,
                    race,
                    partial(Appraiser, model.predict, self.outcomes, self.zones, rates=self.rates),
                    random,
                )
            model = ValueModel(exported(race), self.name)
        return network, exported(race, surge_threshold(model, data))


def zone_options(zones: Zones) -> str:
    return f"--final-m {zones.final_m:g} --goal-m {zones.goal_m:g}"


def surge_threshold(model: ValueModel, data: Dataset) -> float:
    """The rise of the first outcome within SWING_S that only SURGE_SHARE of the possessions have."""
    data = data.take(data.states["ball_state"] != SHOT)
    values = predict(model, data.states)[:, 0]
    if model.outcomes[0] in ZONES:
        values[np.isnan(data.labels_of(model.outcomes)[:, 0])] = 1  # As the engine shows a zone once reached.
    # One clock for all possessions, with room between them that no look back can cross.
    clock = np.cumsum(np.r_[0, np.minimum(data.step_s[:-1], 2 * SWING_S)], dtype=np.float64)
    rises = values - values[np.searchsorted(clock, clock - SWING_S)]
    threshold = np.quantile(np.maximum.reduceat(rises, data.starts), 1 - SURGE_SHARE)
    return round(float(np.clip(threshold, 0.02, 1)), 2)


def predict(model: ValueModel, states: States) -> NDArray[np.float32]:
    """As the engine would, but for its smoothing and its shot model."""
    parts = (states[start : start + 4096] for start in range(0, max(len(states), 1), 4096))
    return np.concatenate([model.appraise(part).values for part in parts])
