"""Which column of a track table is which."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

from anom.errors import InputError

# Names are compared in lower case, without punctuation. Within a role, an earlier group wins over a later one.
NAMES = {
    "id": (
        "trackid trackerid trajid trajectoryid track tid",
        "vehicleid objectid objid agentid vehid carid targetid personid pedestrianid",
        "id",
    ),
    "time": (
        "times timesec timeseconds seconds sec timestamps timems timestampms timeus timestampus timestampns",
        "time timestamp t datetime globaltime occurrence timesteptime ts",
    ),
    "frame": ("frame frameid framenumber frameindex frameidx framenum frameno framenr",),
    "class": (
        "classname agenttype vehicleclass vclass objectclass",
        "class label type category vehicletype",
        "classid",
    ),
    "date": ("date",),
    "case": ("caseid", "scenarioid", "sceneid", "recordingid", "videoid"),
}
# The columns of each way to give a position, by role, in order of preference.
POSITIONS = (
    ("x y", "xcenter ycenter, centerx centery, xcentre ycentre, centrex centrey, cx cy, xc yc"),
    ("x0 y0 x1 y1", "xmin ymin xmax ymax, x1 y1 x2 y2, x0 y0 x1 y1, left top right bottom, xtl ytl xbr ybr"),
    ("x0 y0 w h", "bbleft bbtop bbwidth bbheight, left top width height, left top w h, bboxx bboxy bboxw bboxh"),
    ("x0 y0 w h", "bboxleft bboxtop bboxwidth bboxheight, x y w h, x y width height"),
    ("x y", "x y, posx posy, xpos ypos, positionx positiony, xm ym, xpx ypx, vehiclex vehicley"),
    ("x y", "localx localy, easting northing, utmx utmy, xutm yutm, globalx globaly, worldx worldy"),
    ("lon lat", "longitude latitude, lon lat, lng lat, long lat"),
)
ROLES = (*NAMES, "x", "y", "x0", "y0", "x1", "y1", "w", "h", "lon", "lat")
TEXT_ROLES = ("id", "class")
CHOICES = {
    "unit": ("s", "ms", "us", "ns"),
    "box": ("corner", "centre"),
    "axes": ("picture", "map"),
    "classes": ("names", "coco"),
}


@dataclass(frozen=True)
class Rules:
    """What a table's names do not say, as in `CHOICES`. None leaves it to be worked out."""

    unit: str | None = None  # of the times
    box: str | None = None  # the point that x and y are, beside a width and height
    axes: str | None = None
    classes: str | None = None

    def over(self, others: "Rules") -> "Rules":
        return replace(others, **{name: value for name, value in asdict(self).items() if value})


def plain(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def bare(name: str) -> str:
    """A plain name without the unit that may follow it in brackets, or the "#3" that marks a repeated one."""
    return plain(re.sub(r"[(\[].*[)\]]\s*$|#\d+$", "", name))


def role_names(*roles: str) -> set[str]:
    return {name for role in roles for group in NAMES[role] for name in group.split()}


def parse_columns(given: Mapping[str, str] | str | None) -> tuple[dict[str, str], Rules]:
    """ "id=car,x=east,unit=ms" or a mapping, as role -> column and the rules among it."""
    if isinstance(given, str):
        given = {role.strip(): name.strip() for role, _, name in (pair.partition("=") for pair in given.split(","))}
    named = {role: str(name) for role, name in (given or {}).items()}
    rules = {rule: named.pop(rule).casefold().replace("center", "centre") for rule in CHOICES if rule in named}
    if any(role not in ROLES or name == "" for role, name in named.items()):
        roles = ", ".join([*ROLES, *CHOICES])
        raise InputError(f"--columns takes pairs such as id=car,x=east; the roles are {roles}")
    for rule, choice in rules.items():
        if choice not in CHOICES[rule]:
            raise InputError(f"--columns takes {' or '.join(f'{rule}={known}' for known in CHOICES[rule])}")
    return named, Rules(**rules)


def assign_roles(header: list[str], named: Mapping[str, str]) -> dict[str, str]:
    """Role -> column. Columns that the user named come first; an ambiguous or incomplete table is refused."""
    listing = f"its columns are {', '.join(header[:40])}"
    roles = {}
    for role, name in named.items():
        matches = [column for column in header if column == name] or [c for c in header if plain(c) == plain(name)]
        if not matches:
            raise InputError(f"there is no column {name!r}; {listing}")
        roles[role] = matches[0]
    free: dict[str, list[str]] = {}
    for column in header:
        if column not in roles.values():
            free.setdefault(bare(column), []).append(column)

    def only(role: str, columns: list[str]) -> str:
        if len(columns) > 1:
            raise InputError(
                f"{' and '.join(columns)} could each be {role}: choose with --columns {role}=NAME; {listing}"
            )
        return columns[0]

    for role, groups in NAMES.items():
        if role not in roles and not (role == "time" and "frame" in roles):
            matches = next(filter(None, ([c for n in group.split() for c in free.get(n, [])] for group in groups)), [])
            if matches:
                roles[role] = matches[0] if role in ("class", "case") else only(role, matches)
    for layout, spellings in POSITIONS:
        placed = roles.keys() - NAMES.keys()
        for spelling in spellings.split(", "):
            wanted = {
                role: name for role, name in zip(layout.split(), spelling.split(), strict=True) if role not in roles
            }
            if placed <= set(layout.split()) and all(name in free for name in wanted.values()):
                roles |= {role: only(role, free[name]) for role, name in wanted.items()}
                return _complete(roles, listing)
    raise InputError(f"no position columns were found: name them with --columns x=NAME,y=NAME; {listing}")


def _complete(roles: dict[str, str], listing: str) -> dict[str, str]:
    if "id" not in roles:
        raise InputError(f"no track id column was found: name it with --columns id=NAME; {listing}")
    if "time" not in roles and "frame" not in roles:
        raise InputError(f"no time or frame column was found: name it with --columns time=NAME; {listing}")
    return roles
