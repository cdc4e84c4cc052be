"""A subscription that asks for what its publishers offer.

A reliable subscriber hears nothing from a best-effort publisher, and a best-effort one loses large messages that a
reliable publisher would have sent again. ROS's own `best_available` looks only once, so it misses a late camera.
"""

from collections.abc import Callable, Sequence
from time import monotonic
from typing import Any

from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSCompatibility, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos import qos_check_compatible as check_compatible
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription

from mitd_ros.nodes.parameters import Option

# With a queue of one, the first fragment of a frame pushes out the frame before it, which may still be arriving.
_DEPTH = 10
_MATCH = "best_available"
_MATCHED = {"reliability": ("reliable", "best_effort"), "durability": ("volatile", "transient_local")}
_OTHERS = ("HISTORY", "DEPTH", "DEADLINE", "LIVELINESS", "LIVELINESS_LEASE_DURATION")


Choice = tuple[type, str]
"""A message type and a topic."""


class MatchedSubscription:
    """Hands the newest message to `callback`. Call `match` a few times a second.

    While `topic` has no publisher of that `kind`, it takes the first of the `alternatives` that has one.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], alternatives: Sequence[Choice] = ()
    ) -> None:
        self.topic = topic
        self.publishers: list[Any] = []
        """The endpoints that `match` last saw on the topic with the right type."""
        self.received = self.skipped = self.lost = 0
        self._node, self._kind, self._callback = node, kind, callback
        self._choices = [(kind, topic), *alternatives]
        self._overrides = {name: {key: self._override(name, key) for key in _MATCHED} for _, name in self._choices}
        self._policies = {policy: choices[0] for policy, choices in _MATCHED.items()}
        self._subscription: Subscription | None = None
        self.on_skipped: Callable[[Any], None] = lambda message: None
        self.overtaken, self._number = -float("inf"), 0
        """When, by `time.monotonic`, a message last came from a publisher that had sent no more than the one before."""
        self.match()

    @property
    def reliability(self) -> str:
        return self._policies["reliability"]

    def match(self) -> None:
        """Subscribe anew if the publishers now offer something else."""
        offered = ((choice, found) for choice in self._choices if (found := self._publishers(*choice)))
        choice, self.publishers = next(offered, (self._choices[0], []))
        if choice != (self._kind, self.topic):
            self.close()
            self._kind, self.topic = choice
        policies = dict(self._policies)
        if offers := [publisher.qos_profile for publisher in self.publishers]:
            reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
            latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
            policies["reliability"] = "reliable" if reliable else "best_effort"
            policies["durability"] = "transient_local" if latched else "volatile"
        policies |= {policy: value for policy, value in self._overrides[self.topic].items() if value != _MATCH}
        if self._subscription is None or policies != self._policies:
            self.close()
            self._policies = policies
            self._subscription = self._subscribe()

    def conflict(self) -> str:
        """Why no publisher can deliver to this subscription, or nothing if one can."""
        assert self._subscription is not None
        wanted = self._subscription.qos_profile
        verdicts = [check_compatible(publisher.qos_profile, wanted) for publisher in self.publishers]
        hopeless = verdicts and all(verdict == QoSCompatibility.ERROR for verdict, _ in verdicts)
        return verdicts[0][1].replace("ERROR: ", "").strip("; ") if hopeless else ""

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None

    def _publishers(self, kind: type, topic: str) -> list[Any]:
        endpoints = self._node.get_publishers_info_by_topic(topic)
        return [endpoint for endpoint in endpoints if endpoint.topic_type == f"sensor_msgs/msg/{kind.__name__}"]

    def _override(self, topic: str, policy: str) -> str:
        """The standard override parameter. rclpy's own would fix the policy at its first value."""
        name = f"qos_overrides.{topic}.subscription.{policy}"
        description = f"The {policy} to ask for; {_MATCH} follows the publishers."
        option = Option(_MATCH, description, choices=(_MATCH, *_MATCHED[policy], "system_default"))
        if not self._node.has_parameter(name):
            self._node.declare_parameter(name, option.default, option.descriptor())
        return str(option.check(name, self._node.get_parameter(name).value))

    def _subscribe(self) -> Subscription:
        profile = QoSProfile(
            depth=_DEPTH,
            reliability=ReliabilityPolicy[self._policies["reliability"].upper()],
            durability=DurabilityPolicy[self._policies["durability"].upper()],
        )
        return self._node.create_subscription(
            self._kind,
            self.topic,
            self._take_newest,  # type: ignore[arg-type]
            profile,
            event_callbacks=SubscriptionEventCallbacks(message_lost=self._count_lost, use_default_callbacks=False),
            qos_overriding_options=QoSOverridingOptions([QoSPolicyKind[name] for name in _OTHERS]),
        )

    def _take_newest(self, message: Any, info: Any) -> None:
        assert self._subscription is not None
        self._count(info)
        handle = self._subscription.handle
        with handle:
            for _ in range(self._subscription.qos_profile.depth):  # bounded, or a flood would never let go
                if (newer := handle.take_message(self._kind, False)) is None:
                    break
                self.on_skipped(message)
                message = newer[0]
                self._count(newer[1])
                self.skipped += 1
        self._callback(message)

    def _count(self, info: Any) -> None:
        """Jazzy's rclpy does not say who sent a message, but some middleware gives each publisher's running number."""
        self.received += 1
        before, self._number = self._number, info.get("publication_sequence_number") or 0
        if 0 < self._number <= before:
            self.overtaken = monotonic()

    def _count_lost(self, event: Any) -> None:
        self.lost += event.total_count_change
