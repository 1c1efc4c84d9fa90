"""The kinds of evidence in a crowd. To add one, write its file and list it here."""

from anom.crowd.channels.base import CrowdChannel
from anom.crowd.channels.counter_flow import CounterFlow
from anom.crowd.channels.fast_mover import FastMover
from anom.crowd.channels.intrusion import Intrusion
from anom.crowd.channels.jam import Jam
from anom.crowd.channels.running import Running
from anom.crowd.channels.unusual import Unlikely, Unusual

BY_SCORING: dict[str, tuple[type[CrowdChannel], ...]] = {
    "surprise": (FastMover, Running, CounterFlow, Intrusion, Jam, Unusual),
    "likelihood": (Unlikely,),
}
