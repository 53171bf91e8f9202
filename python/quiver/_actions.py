"""Actions as records state them. One that Chroma lacks has a name that it cannot mistake for its own."""

from __future__ import annotations

from typing import Any

from quiver import _abi as abi
from quiver._history import Action
from quiver._xml import Tags

Anisotropic = abi.qv_action | abi.qv_mobius_action


def boundary_of(action: Any) -> tuple[float, ...]:
    signs = tuple(action.boundary)
    return (*signs[:3], 0) if getattr(action, "open_time", False) else signs


def essentials(action: Any) -> Action:
    """Of any action's struct."""
    is_rescaled = getattr(action, "time_direction", -1) >= 0 and not action.scaled_links
    hopping = (
        action.nu / action.xi0 if is_rescaled and mu != action.time_direction else 1 for mu in range(4)
    )
    return Action(
        boundary_of(action),
        tuple(action.phases),
        tuple(hopping),
        getattr(action, "twisted_mass", 0),
        isinstance(action, abi.qv_mobius_action),
    )


def state_tags(action: Any) -> Tags:
    """Chroma takes three phases, so the last that is zero is left out."""
    directions = list(range(4))
    if zeros := [mu for mu in directions if not action.phases[mu]]:
        directions.remove(zeros[-1])
    is_twisted = any(action.phases)
    boundary = {
        "FermBC": "TWISTED_FERMBC" if is_twisted else "SIMPLE_FERMBC",
        "boundary": tuple(f"{each:g}" for each in boundary_of(action)),
        "phases_by_pi": tuple(action.phases[mu] for mu in directions) if is_twisted else None,
        "phases_dir": tuple(directions) if is_twisted else None,
    }
    return {"FermState": {"Name": "SIMPLE_FERM_STATE", "FermionBC": boundary}}


def anisotropy_tags(action: Anisotropic) -> Tags:
    if action.time_direction < 0:
        return {}
    return {
        "AnisoParam": {"anisoP": True, "t_dir": action.time_direction, "xi_0": action.xi0, "nu": action.nu}
    }


def wilson_tags(action: abi.qv_action) -> Tags:
    is_anisotropic, is_twisted = action.time_direction >= 0, action.twisted_mass != 0
    is_clover = bool(action.csw or action.csw_time)
    is_own = action.open_time or action.exponential or (is_twisted and (is_clover or is_anisotropic))
    name = "CLOVER" if is_clover else "PARWILSON" if is_twisted else "WILSON"
    clover = (
        {"clovCoeffR": action.csw, "clovCoeffT": action.csw_time}
        if is_anisotropic
        else {"clovCoeff": action.csw}
    )
    return {
        "FermAct": f"QUIVER_{name}" if is_own else name,
        "Mass": action.mass,
        "Exponential": True if action.exponential else None,
        "H": action.twisted_mass if is_twisted else None,
        "OpenTime": {"cF": action.cf} if action.open_time else None,
        **(clover if is_clover else {}),
        **anisotropy_tags(action),
        **state_tags(action),
    }


def staggered_tags(action: abi.qv_staggered_action) -> Tags:
    name, own = [("STAGGERED", {}), ("ASQTAD", {"u0": action.u0}), ("HISQ", {"epsilon": action.epsilon})][
        action.kind
    ]
    return {"FermAct": f"QUIVER_{name}", "Mass": action.mass, **own, **state_tags(action)}


def mobius_tags(action: abi.qv_mobius_action) -> Tags:
    is_shamir = (action.b, action.c) == (1, 0)
    return {
        "FermAct": "DWF" if is_shamir else "NEF" if action.time_direction < 0 else "QUIVER_NEF",
        "OverMass": action.m5,
        "Mass": action.mass,
        "N5": action.ls,
        **({} if is_shamir else {"b5": action.b, "c5": action.c}),
        **anisotropy_tags(action),
        **state_tags(action),
    }
