"""ROS parameters made from settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import InvalidParameterTypeException, InvalidParameterValueException
from rclpy.node import Node
from rclpy.parameter import Parameter

from swmpo_ros.errors import InputError
from swmpo_ros.learning.stated import left_unset, stated_in
from swmpo_ros.nodes.rclpy_private import given_names
from swmpo_ros.support.files import typed_path
from swmpo_ros.support.settings import Declaration, Settings, Value

_Settings = TypeVar("_Settings", bound=Settings)


@dataclass
class Group(Generic[_Settings]):
    """The present values of one group of settings."""

    value: _Settings
    on_change: Callable[[_Settings], None] | None


class Parameters:
    """A node's parameters."""

    def __init__(self, node: Node) -> None:
        self.checks: list[Callable[[Mapping[str, Any]], None]] = []
        """Called before a change, which they refuse by raising `InputError`."""
        self.on_changed: list[Callable[[Mapping[str, Any]], None]] = []
        self._node = node
        self._stated: dict[str, Value] = {}
        self._groups: list[Group[Any]] = []
        node.add_on_set_parameters_callback(self._on_set)

    def follow_model(self, model: str) -> None:
        """Let the mounts and limits that a model was told be the defaults of later declarations."""
        if model:
            self._stated = left_unset(stated_in(typed_path(model)), given_names(self._node))

    def fixed(self, defaults: _Settings) -> _Settings:
        """Declare settings that are read once, at start-up."""
        return self._declare(defaults, read_only=True)

    def live(
        self, defaults: _Settings, on_change: Callable[[_Settings], None] | None = None
    ) -> Group[_Settings]:
        """Declare settings that change live. `on_change` refuses by raising `InputError`."""
        group = Group(self._declare(defaults, read_only=False), on_change)
        self._groups.append(group)
        return group

    def also(self, defaults: Settings, name: str) -> None:
        """Declare one live setting of another node's group."""
        self._declare(defaults, read_only=False, only=name)

    def _declare(self, defaults: _Settings, *, read_only: bool, only: str = "") -> _Settings:
        defaults, values = defaults.overridden(self._stated), {}
        for name, declaration in defaults.declarations():
            if only not in ("", name):
                continue
            if self._node.has_parameter(name):
                continue  # A bag's topic settings share their names with the nodes' own.
            descriptor = _describe(declaration, read_only=read_only)
            try:
                parameter = self._node.declare_parameter(name, getattr(defaults, name), descriptor)
            except (InvalidParameterTypeException, InvalidParameterValueException) as error:
                raise InputError(f"parameter {name} is refused: {error}") from None
            values[name] = parameter.value
        return defaults.overridden(values)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        values = {parameter.name: parameter.value for parameter in parameters}
        try:
            for check in self.checks:
                check(values)
            changes = [
                (group, _changed(group.value, values))
                for group in self._groups
                if any(name in values for name, _ in group.value.declarations())
            ]
            for group, value in changes:
                if group.on_change:
                    group.on_change(value)
                group.value = value
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        for listener in self.on_changed:
            listener(values)
        return SetParametersResult(successful=True)


def _changed(settings: _Settings, values: dict[str, Any]) -> _Settings:
    if None in values.values():
        raise InputError("a setting cannot be unset; give it a value")
    return settings.overridden(values)


def _describe(declaration: Declaration, *, read_only: bool) -> ParameterDescriptor:
    unit = f" In {declaration.unit}." if declaration.unit else ""
    descriptor = ParameterDescriptor(
        description=declaration.description + unit,
        read_only=read_only,
        # ROS would refuse `max_speed:=1` for a double. The settings check types themselves.
        dynamic_typing=isinstance(declaration.default, float),
    )
    if declaration.choices:
        descriptor.additional_constraints = f"One of: {', '.join(declaration.choices)}."
    if declaration.within:
        low, high = declaration.within
        if isinstance(declaration.default, float):
            span = FloatingPointRange(from_value=float(low), to_value=float(high))
            descriptor.floating_point_range = [span]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    return descriptor
