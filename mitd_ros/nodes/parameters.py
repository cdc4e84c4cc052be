"""ROS parameters from a table: each has a description and a range, and 1 means the same as 1.0."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import ParameterException
from rclpy.node import Node
from rclpy.parameter import Parameter

from mitd_ros.errors import MitdError
from mitd_ros.settings import Settings


@dataclass(frozen=True)
class Option:
    default: bool | int | float | str
    description: str
    range: tuple[float, float] | None = None
    """Of a number; both ends are allowed."""
    choices: tuple[str, ...] = ()
    live: bool = False
    """Whether it may change while the node runs."""

    @property
    def allowed(self) -> str:
        if self.range:
            return "a {}number from {:g} to {:g}".format("whole " * isinstance(self.default, int), *self.range)
        return "true or false" if isinstance(self.default, bool) else " or ".join(self.choices) or "text"

    def check(self, name: str, value: Any) -> Any:
        """The value in the type of the default, or a `MitdError`."""
        kind = type(self.default)
        if self.range:
            valid = type(value) in (int, float) and self.range[0] <= value <= self.range[1]
            valid = valid and (kind is float or not value % 1)
        else:
            valid = type(value) is kind and (not self.choices or value in self.choices)
        if not valid:
            raise MitdError(f"{name} must be {self.allowed}, not {value!r}")
        return kind(value)

    def descriptor(self) -> ParameterDescriptor:
        descriptor = ParameterDescriptor(description=self.description, additional_constraints=self.allowed)
        descriptor.read_only, descriptor.dynamic_typing = not self.live, self.range is not None
        if self.range and isinstance(self.default, int):
            descriptor.integer_range = [IntegerRange(from_value=int(self.range[0]), to_value=int(self.range[1]))]
        elif self.range:
            low, high = map(float, self.range)
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        return descriptor


LIBRARY = {"library": Option("", "Folder of targets. Empty: $MITD_LIBRARY, else mitd_ros/targets in the user's data.")}
CLIP = {"clip": Option("flat", "The bundled clip: a flat picture, or a turning carton.", choices=("flat", "solid"))}


def options_of(settings: Any, *, live: bool) -> dict[str, Option]:
    """From a dataclass whose fields have a description and a range as their metadata."""
    return {
        one.name: Option(getattr(settings, one.name), one.metadata["description"], one.metadata["range"], live=live)
        for one in fields(settings)
    }


SETTINGS = options_of(Settings(), live=True)


def declare(node: Node, options: Mapping[str, Option]) -> dict[str, Any]:
    """Declare the options as parameters, and return their values in a dictionary that stays up to date."""
    values: dict[str, Any] = {}

    def checked(parameters: list[Parameter]) -> dict[str, Any]:
        return {p.name: options[p.name].check(p.name, p.value) for p in parameters if p.name in options}

    def validate(parameters: list[Parameter]) -> SetParametersResult:
        try:
            checked(parameters)
        except MitdError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    for name, option in options.items():
        try:
            values |= checked([node.declare_parameter(name, option.default, option.descriptor())])
        except ParameterException as error:
            raise MitdError(f"{name} must be {option.allowed}: {error}") from error
    node.add_on_set_parameters_callback(validate)
    node.add_post_set_parameters_callback(lambda parameters: values.update(checked(parameters)))
    return values
