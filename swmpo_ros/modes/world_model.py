"""SWMPO's state machine world model for any environment with vector observations and actions.

Learning imports torch and scikit-learn; labelling and stepping do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.modes.core.machine import StateMachine
from swmpo_ros.modes.core.predicates import Examples
from swmpo_ros.modes.core.primitives import Primitives
from swmpo_ros.modes.core.tracker import Advice, ModeTracker
from swmpo_ros.modes.core.transitions import Scaling, View
from swmpo_ros.modes.fit.forms import MODE_FORMS, ModeForm
from swmpo_ros.modes.gym.guards import choose_guards
from swmpo_ros.modes.gym.phases import Phases
from swmpo_ros.modes.gym.redundancy import Redundancy
from swmpo_ros.support.arrays import Bools, Floats, Ints
from swmpo_ros.support.requirements import require

FORMS = tuple(MODE_FORMS)
MAX_MODES = 12
# Errors below this share of a channel's usual change mean nothing.
_RESOLUTION = 0.02
# Predicates are fitted where they are used, so they start out trusted.
_PRIOR_TRUST = 0.9


@dataclass(frozen=True)
class Trajectory:
    """One episode."""

    observations: Floats
    """(n + 1, d)"""
    actions: Floats
    """(n, a)"""

    def __post_init__(self) -> None:
        for name in ("observations", "actions"):
            objection = f"{name} must be finite numbers, one flat row of one size for each step"
            try:
                values = np.asarray(getattr(self, name), float)
            except (TypeError, ValueError):
                raise InputError(objection) from None
            if values.ndim not in (1, 2) or not np.isfinite(values).all():
                raise InputError(objection)
            object.__setattr__(self, name, values[:, None] if values.ndim == 1 else values)
        if len(self.observations) != len(self) + 1 or not len(self):
            raise InputError(
                f"{len(self.observations)} observations do not fit {len(self)} actions; give at "
                "least one action, the observation before each, and the one after the last"
            )

    def __len__(self) -> int:
        return len(self.actions)


@dataclass(frozen=True)
class Repertoire:
    """Each mode's dynamics, which all terrains share."""

    form: str
    primitives: Primitives
    """From an observation and an action to the observation's change."""
    phases: Phases | None = None
    """If present, these tell the modes apart, in place of the primitives' errors."""
    redundancy: Redundancy | None = None
    """Likewise."""

    def __post_init__(self) -> None:
        if self.form not in FORMS:
            raise ValueError(f"its form {self.form!r} is not known")

    @property
    def mode_form(self) -> ModeForm:
        """The form that `form` names."""
        return MODE_FORMS[self.form]

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        size, action_size = _sizes(self.primitives)
        require(action_size >= 0, "the primitives must read a whole observation")
        if self.phases:
            columns = self.phases.columns
            require((columns >= 0) & (columns < size + action_size), "a phase reads no input")
            require(self.phases.membership.shape[1] == self.modes, "phases do not fit the modes")
        if self.redundancy:
            columns = self.redundancy.columns
            require((columns >= 0) & (columns < size), "a redundant column is not observed")
            require(self.redundancy.modes == self.modes, "the redundancy does not fit the modes")

    @property
    def modes(self) -> int:
        """The number of modes."""
        return self.primitives.modes

    @property
    def cue(self) -> Phases | Redundancy | None:
        """What tells the modes apart, unless the primitives' errors do."""
        return self.phases or self.redundancy

    def label(self, trajectories: Sequence[Trajectory], pruned: bool = True) -> Ints:
        """Return the mode that explains each transition in hindsight, end to end.

        Unless `pruned`, the default form keeps visits of under four steps.
        """
        view, starts = transitions(trajectories, self.primitives)
        if self.cue:
            return self.cue.label(view.inputs, starts)
        labels, belief = self.mode_form.label_in_hindsight([self.primitives], [view], starts)
        return labels if pruned else belief.argmax(axis=1)

    def examples(
        self, trajectories: Sequence[Trajectory], pruned: bool = True, with_actions: bool = True
    ) -> Examples:
        """Label the trajectories for predicates on the observation, and perhaps the action."""
        view, starts = transitions(trajectories, self.primitives)
        size, action_size = _sizes(self.primitives)
        names = [f"o{column}" for column in range(size)]
        names += [f"a{column}" for column in range(action_size if with_actions else 0)]
        labels = self.label(trajectories, pruned)
        return Examples(view.inputs[:, : len(names)], names, labels, starts, self.modes)


@dataclass(frozen=True)
class WorldModel:
    """A repertoire, and the predicates that switch between its modes on one terrain."""

    repertoire: Repertoire
    machine: StateMachine
    """Its guards are an observation, and then perhaps an action."""

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        size, action_size = _sizes(self.repertoire.primitives)
        require(len(self.machine.roots) == self.repertoire.modes, "the numbers of modes disagree")
        require(len(self.machine.guards) <= size + action_size, "there are more guards than inputs")

    def step(self, observations: Floats, actions: Floats, modes: Ints) -> tuple[Floats, Ints]:
        """Advance n rollouts from their last (n,) modes; return next observations and modes."""
        size, action_size = _sizes(self.repertoire.primitives)
        shapes = (len(modes), size), (len(modes), action_size)
        if (np.shape(observations), np.shape(actions)) != shapes:
            raise InputError(f"observations and actions must have the shapes {shapes}")
        inputs, rows = np.hstack([observations, actions]), np.arange(len(modes))
        modes = self.machine.successors(inputs)[rows, modes]
        return observations + self.repertoire.primitives.predict(inputs)[rows, modes], modes

    def foresee(self, trajectory: Trajectory) -> Ints:
        """Return the (n,) modes that the predicates alone visit, before seeing each outcome."""
        view, starts = transitions([trajectory], self.repertoire.primitives)
        return self.machine.run(view.inputs, starts)

    def label(self, trajectory: Trajectory) -> Ints:
        """Return the (n,) modes visited, causally. The default also weighs each step's evidence."""
        if not self.repertoire.mode_form.weighs_evidence:
            return self.foresee(trajectory)
        primitives, cue = self.repertoire.primitives, self.repertoire.cue
        view, _ = transitions([trajectory], primitives)
        advice = Advice(self.machine.successors(view.inputs), np.ones(len(trajectory)))
        likelihood = cue.likelihood(view.inputs) if cue else primitives.explain(view)[0]
        return ModeTracker(primitives.modes, [_PRIOR_TRUST]).update(likelihood, [advice])[0]


def learn_primitives(
    trajectories: Sequence[Trajectory], modes: int = 0, form: str = "default", seed: int = 0
) -> Repertoire:
    """Learn each mode's dynamics from unlabelled trajectories of any terrains (Algorithm 1).

    With `modes` zero, the default form chooses their number and the published form takes two.
    """
    from swmpo_ros.modes.gym.regrouping import regroup

    if form not in FORMS:
        raise InputError(f"form must be one of {', '.join(FORMS)}, not {form!r}")
    if modes not in range(MAX_MODES + 1):
        raise InputError(f"modes must be a whole number from 0 to {MAX_MODES}, not {modes!r}")
    view, starts = transitions(trajectories)
    mode_form = MODE_FORMS[form]
    (primitives,) = mode_form.learn_primitives([view], starts, modes, seed)
    if not mode_form.weighs_evidence:
        return Repertoire(form, primitives)
    return Repertoire(form, *regroup(primitives, view, starts, seed))


def synthesise_machine(
    repertoire: Repertoire, trajectories: Sequence[Trajectory], names: Sequence[str] = ()
) -> WorldModel:
    """Learn where the modes switch on the one terrain of the trajectories (Algorithm 2).

    `names`, of the observation's columns and then the action's, are for printing the rules.
    """
    examples, size = repertoire.examples(trajectories), _sizes(repertoire.primitives)[0]
    width = len(examples.names)
    if len(names) not in (0, width):
        raise InputError(f"{len(names)} names do not fit {width} observation and action columns")
    named = replace(examples, names=names or examples.names)
    machine = repertoire.mode_form.synthesise(named, lambda rows: choose_guards(rows, size))
    return WorldModel(repertoire, machine)


def _sizes(primitives: Primitives) -> tuple[int, int]:
    """Return the sizes of an observation and an action."""
    size = len(primitives.outputs.centre)
    return size, len(primitives.inputs.centre) - size


def transitions(
    trajectories: Sequence[Trajectory], primitives: Primitives | None = None
) -> tuple[View, Bools]:
    """Return the trajectories end to end, and the rows at which each begins."""
    if not trajectories:
        raise InputError("there are no trajectories; record at least one episode")
    shapes = {(each.observations.shape[1], each.actions.shape[1]) for each in trajectories}
    if primitives:
        shapes.add(_sizes(primitives))
    if len(shapes) > 1:
        raise InputError(
            f"observation and action sizes differ, {sorted(shapes)}; use one kind of environment"
        )
    inputs = np.vstack([np.hstack([each.observations[:-1], each.actions]) for each in trajectories])
    changes = np.vstack([np.diff(each.observations, axis=0) for each in trajectories])
    starts = np.concatenate([np.arange(len(each)) == 0 for each in trajectories])
    return View(inputs, changes, _RESOLUTION * Scaling.of(changes).spread), starts
