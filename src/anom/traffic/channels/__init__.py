"""The kinds of evidence in traffic. To add one, write its file and list it here."""

from anom.traffic.channels.base import TrafficChannel
from anom.traffic.channels.collision import Collision
from anom.traffic.channels.forbidden_turn import ForbiddenTurn
from anom.traffic.channels.jam import Jam
from anom.traffic.channels.odd_clip import OddClip
from anom.traffic.channels.off_route import OffRoute
from anom.traffic.channels.stalled import Stalled
from anom.traffic.channels.wrong_phase import WrongPhase
from anom.traffic.channels.wrong_way import WrongWay

BY_SCORING: dict[str, tuple[type[TrafficChannel], ...]] = {
    "tracks": (WrongPhase, WrongWay, Stalled, ForbiddenTurn, OffRoute, Collision, Jam),
    "clips": (OddClip,),
}
