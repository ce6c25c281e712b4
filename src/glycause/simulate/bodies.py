"""The three bodies behind one face. Each module has a class, `draw`, `fasting` and `advance`."""

from collections.abc import Callable
from typing import Any

from numba.extending import overload

from glycause.arrays import Floats
from glycause.simulate import dalla_man, hovorka, minimal

BODIES = {"hovorka": hovorka, "minimal": minimal, "dalla_man": dalla_man}
VirtualBody = hovorka.HovorkaBody | minimal.MinimalBody | dalla_man.DallaManBody

_EQUATIONS = {
    hovorka.HovorkaBody: hovorka,
    minimal.MinimalBody: minimal,
    dalla_man.DallaManBody: dalla_man,
}


def fasting(body: VirtualBody, glucose: float) -> tuple[Floats, float]:
    """The steady state at `glucose` mg/dL, and the basal rate in U/h that holds it."""
    state, rate = _EQUATIONS[type(body)].fasting(body, glucose)
    return state, rate


def advance(state: Floats, body: VirtualBody, *inputs: float) -> tuple[float, float]:
    """The body's own `advance`, from Python or from a kernel."""
    plasma, sensed = _EQUATIONS[type(body)].advance(state, body, *inputs)
    return plasma, sensed


@overload(advance)
def _compiled_advance(state: Any, body: Any, *inputs: Any) -> Callable[..., Any]:
    own = _EQUATIONS[body.instance_class].advance

    def call(state: Any, body: Any, *inputs: Any) -> Any:
        return own(state, body, *inputs)

    return call
