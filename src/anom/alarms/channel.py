"""A channel is one way to be abnormal. Each is calibrated apart, so that a noisy one cannot drown the rest."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class Prior:
    """What is believed of a channel's values before any footage is seen."""

    share: float  # of the false alarms allowed, relative to the other channels' shares
    scale: float  # a typical rise in value that makes a normal peak e times rarer; it steadies short training
    floor: float  # a value that is plainly normal, even if training never reached it
    doubt: float = math.inf  # nats by which a training peak may be too rare, once the plain incidents have gone
    wariness: float = 0.0  # a tail of so few peaks may be twice as long as it looks, and its top no incident
    odd_share: float = 0.0  # of a tail's peaks: the top ones, which may be real oddities, and so do not set its scale
    lasts: bool = False  # one incident gives many peaks, so a few high ones say nothing of what is normal
    linger_s: float = 0.0  # over the training time, the share by which a tail is widened: it left out the same people


@dataclass(frozen=True)
class Channel:
    """Its fields are what it learnt from training, and are saved under its `kind`.

    Each detector's base class adds `learn`, `measure` and `explain`, on what that detector sees.
    """

    kind: ClassVar[str]
    title: ClassVar[str]  # such events, as an operator would call them
    prior: ClassVar[Prior]
    brings: ClassVar[tuple[str, ...]] = ()  # kinds of evidence that such an offence gives too, and that are part of it
    may_be_permitted: ClassVar[bool] = True  # so that a spell of it in long training is normal
    fills_scene: ClassVar[bool] = False  # it is a state of the whole scene, and not one offender's or one place's
    piles_up: ClassVar[bool] = (
        False  # its score rises until the offender is gone, so its event shows where it was raised
    )
    lasting_within: ClassVar[float] = 0.3  # reaches from its event's last place: see `Reading.lasting`
    proof_s: ClassVar[float] = 0.0  # for which its evidence must last, where one bad frame could give it for less

    def shortfall(self, model: Any, needed: float) -> str | None:
        """Why a plain offence of this kind would be missed, when a value of `needed` raises an event; or None."""
        return None

    def check(self, model: Any) -> None:
        """Raise ValueError if what it learnt does not fit the rest of the model, as in a damaged file."""
