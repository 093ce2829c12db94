"""Parsing of lab headers (ISO 6892-1, ISO 16630, ASTM E8, and their German forms)."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from formability.tables.headers import DIRECTION_OF_WORD, split_unit, split_words
from formability.tables.units import get_dimension


@dataclass(frozen=True)
class Quantity:
    """A quantity's canonical name, unit and physically possible range."""

    stem: str  # of the canonical column name
    unit: str
    lowest: float
    highest: float


# No steel is outside these bounds. They detect a wrong unit; the domain check detects an unusual steel.
QUANTITIES = {
    "yield": Quantity("re", "MPa", 50, 3000),
    "tensile_strength": Quantity("rm", "MPa", 150, 3500),
    "uniform_strain": Quantity("eps_rm", "true strain", 0.0049, 0.9),
    "elongation": Quantity("e50", "%", 1, 150),
    "thickness": Quantity("thickness_mm", "mm", 0.08, 100),
    "r_value": Quantity("r_value", "", 0.05, 10),
    "n_value": Quantity("n_value", "", 0, 1),
    "fracture_strain": Quantity("fracture_strain", "true strain", 0.001, 5),
    "initial_diameter": Quantity("initial_diameter", "mm", 1, 500),
    "final_diameter": Quantity("final_diameter", "mm", 1, 1500),
}
# How the hole was made and expanded. These belong to the test or the part, not to the coil.
CONDITIONS = ("edge_condition", "burr_side", "punch_shape", "clearance_pct", "test_hole_mm")
LABELS = ("grade", "supplier", "direction", *CONDITIONS)


@dataclass(frozen=True)
class HeaderInfo:
    """The quantity, definition, strain measure and direction that a header states."""

    quantity: str
    definition: str | None = None
    engineering: bool = False  # a percentage that becomes true strain
    direction: int | None = None

    @property
    def name(self) -> str:
        """The canonical column name, such as `rm_90`."""
        stem = QUANTITIES[self.quantity].stem if self.quantity in QUANTITIES else self.quantity
        return stem if self.direction is None else f"{stem}_{self.direction}"


def get_gauge_definition(length_mm: float) -> str:
    """Return the symbol for `length_mm`: `A50`, `A80`, or with `mm`, since A5 and A10 are proportional."""
    return f"A{length_mm:g}" + ("" if length_mm in (50, 80) else "mm")


_YIELD = r"(re|ys|yield( strength| stress| point)?|streckgrenze)"
_PROOF = r"(proof( strength| stress)?|dehngrenze)"
_ELONGATION = (
    r"((total |tensile )?elong(ation)?( (at|after|to) (break|fracture|failure))?|te|el|bruchdehnung)"
)
_UNIFORM = r"(uniform elong(ation)?|ue|uel|gleichmassdehnung)"
_STRENGTH = r"(uts|ts|(ultimate )?tensile( strength| stress)?|ultimate (strength|stress)|zugfestigkeit)"
_RATIO = r"(her|hec|λ|lambda|hole expansion( ratio| coefficient)?|lochaufweitung(sverhältnis)?)"
_MEASURED = r"(measured|mean|average|avg|gemessen|mittel(wert)?)"
_ENGINEERING = r"(engineering|eng|nominal)"
_TOTAL = r"total (extension|elongation)"
_PLASTIC = r"plastic (extension|elongation)"
_AT_MAX_FORCE = r"at max(imum)? (force|load)"
_GAUGE_WORDS = r"(gauge|gage|gl)( length)?"
_GAUGE = rf"(in |on |over |{_GAUGE_WORDS} )?"
_METHOD = r"(condition|type|preparation|prep|method|process|finish|quality|state)"
_HOLE = r"(hole )?(diameter|dia)"
# A space in a pattern may be left out. The first pattern that fits a whole name wins.
_NAMES = {
    rf"(({_YIELD}|{_PROOF}) )?r p (0 )?2|({_YIELD}|{_PROOF}) 0 2( offset)?": HeaderInfo("yield", "Rp0.2"),
    rf"0 2 (offset )?({_YIELD}|{_PROOF})": HeaderInfo("yield", "Rp0.2"),
    rf"({_YIELD}|{_PROOF}) (at )?offset 0 2": HeaderInfo("yield", "Rp0.2"),
    rf"({_YIELD} )?r p 1": HeaderInfo("yield", "Rp1.0"),
    rf"({_YIELD} )?r t 0 5|{_YIELD} (eul 0 5|0 5 eul)|0 5 eul {_YIELD}": HeaderInfo("yield", "Rt0.5"),
    rf"((upper )?{_YIELD} )?r e h|(upper|obere) {_YIELD}|uys": HeaderInfo("yield", "ReH"),
    rf"((lower )?{_YIELD} )?r el|(lower|untere) {_YIELD}|lys": HeaderInfo("yield", "ReL"),
    rf"({_YIELD} )?r e|{_YIELD}|{_PROOF}|rp": HeaderInfo("yield"),
    rf"({_STRENGTH} )?r m|{_STRENGTH}": HeaderInfo("tensile_strength"),
    r"(eps|ε|epsilon) (rm|u)|(true )?uniform (true )?strain": HeaderInfo("uniform_strain"),
    rf"(({_UNIFORM}|{_TOTAL} {_AT_MAX_FORCE}) )?a gt|{_TOTAL} {_AT_MAX_FORCE}|el u": HeaderInfo(
        "uniform_strain", "Agt", engineering=True
    ),
    rf"(({_UNIFORM}|{_PLASTIC} {_AT_MAX_FORCE}) )?a g|{_PLASTIC} {_AT_MAX_FORCE}": HeaderInfo(
        "uniform_strain", "Ag", engineering=True
    ),
    _UNIFORM: HeaderInfo("uniform_strain", engineering=True),
    **{
        rf"({_ELONGATION} )?(a|e|{_ELONGATION}) {_GAUGE}{length_mm}( mm)?( {_GAUGE_WORDS})?": HeaderInfo(
            "elongation", get_gauge_definition(length_mm)
        )
        for length_mm in (50, 80, 20, 25, 30, 40, 60, 70, 75, 100, 120, 150, 200)
    },
    # ASTM E8 pairs these gauge lengths in inches with those of E8M in mm.
    **{
        rf"(a|{_ELONGATION}) {_GAUGE}{inches} (in|inch|inches)( {_GAUGE_WORDS})?"
        rf"|{_ELONGATION} in {inches}": HeaderInfo("elongation", get_gauge_definition(length_mm))
        for inches, length_mm in ((1, 25), (2, 50), (8, 200))
    },
    rf"(a|{_ELONGATION}) (in )?4 d": HeaderInfo("elongation", "A4"),
    rf"{_ELONGATION} (in )?5 d": HeaderInfo("elongation", "A5"),
    rf"({_ELONGATION} )?atotal|total extension at fracture( at)?": HeaderInfo("elongation", "At"),
    rf"({_ELONGATION} )?a( 5( 65)?)?": HeaderInfo("elongation", "A5"),
    rf"({_ELONGATION} )?a (10|11 3)": HeaderInfo("elongation", "A10"),
    _ELONGATION: HeaderInfo("elongation"),
    r"(sheet |blank )?thickness|thk|t|(blech)?dicke": HeaderInfo("thickness"),
    r"r( value| wert)?|lankford( coefficient)?": HeaderInfo("r_value"),
    r"n( value| wert)?|(strain )?hardening exponent": HeaderInfo("n_value"),
    rf"({_MEASURED} )?(true )?(edge )?fracture (true )?strain( true)?( {_MEASURED})?|(eps|ε) f": HeaderInfo(
        "fracture_strain"
    ),
    rf"{_ENGINEERING} (edge )?fracture strain"
    rf"|(edge )?fracture ({_ENGINEERING} strain|strain {_ENGINEERING})": HeaderInfo(
        "fracture_strain", engineering=True
    ),
    rf"({_MEASURED} )?{_RATIO}( {_RATIO})?( {_MEASURED})?": HeaderInfo("fracture_strain", engineering=True),
    rf"(initial|original) {_HOLE}( d 0)?|d 0|do": HeaderInfo("initial_diameter"),
    rf"final {_HOLE}( d [fh])?|d [fh]": HeaderInfo("final_diameter"),
    r"(steel |material )?grade|steel|material|werkstoff|güte|stahlsorte": HeaderInfo("grade"),
    r"supplier|vendor|mill|lieferant": HeaderInfo("supplier"),
    r"(test |rolling )?direction|orientation|walzrichtung|richtung": HeaderInfo("direction"),
    rf"(cut |hole )?edge( {_METHOD})?|(hole|cut|cutting) {_METHOD}|(schnitt)?kante(nzustand)?"
    r"|loch(herstellung|einbringung)|(schneid|trenn)verfahren": HeaderInfo("edge_condition"),
    r"burr( side| position| orientation| direction)?|grat(lage|seite)?": HeaderInfo("burr_side"),
    r"punch( shape| type| geometry| form)?|stempel(form|geometrie)?": HeaderInfo("punch_shape"),
    r"(die |cutting |punch |punching )?clearance|schneidspalt": HeaderInfo("clearance_pct"),
    r"test hole( diameter)?": HeaderInfo("test_hole_mm"),
}
_PROOF_SYMBOL = re.compile(r"(?i)(?<![a-z])r[_ ]?([pt])[_ ]?(\d)[.,](\d\d?)(?!\d)")
_TOTAL_EXTENSION_SYMBOL = re.compile(r"(^At|\bA_t)(?![a-z])")
_DIRECTION = "|".join(sorted(DIRECTION_OF_WORD, key=len, reverse=True))
_WITH_DIRECTION = (
    rf"(?P<name>.+?) (?P<direction>{_DIRECTION})( ?(deg|degrees?|direction))?",
    r"(?P<direction>0|45|90|l|t|rd|td|longitudinal|transverse)( deg)? (?P<name>.+)",
    r"(?P<name>.+?)(?P<direction>00|45|90)( ?deg)?",
    r"(?P<name>.+)(?P<direction>0)( ?deg)?",
)


@lru_cache(maxsize=4096)
def parse_header(header: str) -> HeaderInfo | None:
    """Return the quantity, definition and direction that `header` states, or None if it is unknown.

    >>> parse_header("Rp0,2 T [N/mm²]")
    HeaderInfo(quantity='yield', definition='Rp0.2', engineering=False, direction=90)
    >>> parse_header("ReL").definition, parse_header("Re L").direction, parse_header("Operator")
    ('ReL', 0, None)
    """
    stem, unit = split_unit(header)
    # Punctuation and case distinguish Rp2.0 from Rp2 at 0°, and At from A in direction T.
    if proof := _PROOF_SYMBOL.search(stem):
        info = _match_name(stem.replace(proof[0], "Rp0.2"), unit)
        offset_pct = float(f"{proof[2]}.{proof[3]}")
        return info and replace(info, definition=f"R{proof[1].lower()}{offset_pct}")
    return _match_name(_TOTAL_EXTENSION_SYMBOL.sub("Atotal", stem), unit)


def get_header_definition(header: str) -> str | None:
    """Return the definition that `header` states, such as `A80` or `ReH`, or None."""
    return info.definition if (info := parse_header(header)) else None


def _match_name(stem: str, unit: str | None) -> HeaderInfo | None:
    name = split_words(stem)
    if full_match := _match_pattern(name):
        return None if _is_homonym(full_match, stem.strip(), unit) else full_match
    for pattern in _WITH_DIRECTION:
        parts = re.fullmatch(pattern, name)
        if parts and (info := _match_pattern(parts["name"])) and info.quantity in DIRECTIONAL_QUANTITIES:
            return replace(info, direction=DIRECTION_OF_WORD[parts["direction"]])
    return None


DIRECTIONAL_QUANTITIES = ("yield", "tensile_strength", "uniform_strain", "elongation", "r_value", "n_value")


def is_fracture_result(header: str) -> bool:
    """Return whether `header` mentions a result of a hole-expansion test, as `HER 3 (%)` does."""
    info = parse_header(header)
    if info:
        return info.quantity in ("fracture_strain", "final_diameter")
    return re.search(rf"\b({_RATIO}|fracture strain)\d*\b", split_words(header)) is not None


def _is_homonym(info: HeaderInfo, stem: str, unit: str | None) -> bool:
    """Return whether `stem` in `unit` is another quantity: nitrogen N, silver Ag, temperature T, area A."""
    if stem == "N" or unit == "wt.%":
        return True
    if info.quantity in CONDITIONS:
        return unit is not None and info.quantity not in ("clearance_pct", "test_hole_mm")
    if len(stem) > 1 or unit is None:
        return False
    return get_dimension(unit) != get_dimension(QUANTITIES[info.quantity].unit or "fraction")


def _match_pattern(name: str) -> HeaderInfo | None:
    return next((info for pattern, info in _compile_patterns() if pattern.fullmatch(name)), None)


@lru_cache(maxsize=1)
def _compile_patterns() -> list[tuple[re.Pattern[str], HeaderInfo]]:
    return [(re.compile(pattern.replace(" ", " ?")), info) for pattern, info in _NAMES.items()]
