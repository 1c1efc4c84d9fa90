"""The kinds of evidence in a crowd. To add one, write its file and list it here."""

from anom.crowd.channels.base import CrowdChannel
from anom.crowd.channels.counter_flow import CounterFlow
from anom.crowd.channels.fall import Fall
from anom.crowd.channels.fast_mover import FastMover
from anom.crowd.channels.intrusion import Intrusion
from anom.crowd.channels.jam import Jam
from anom.crowd.channels.left_object import LeftObject
from anom.crowd.channels.loitering import Loitering
from anom.crowd.channels.odd_shape import OddShape
from anom.crowd.channels.running import Running
from anom.crowd.channels.unlikely import Unlikely

BY_SCORING: dict[str, tuple[type[CrowdChannel], ...]] = {
    "surprise": (FastMover, OddShape, Running, CounterFlow, Intrusion, Jam, LeftObject, Loitering, Fall),
    "likelihood": (Unlikely,),
}
