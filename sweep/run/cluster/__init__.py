"""Workers on a Ray cluster that shares no file system with the study.

    coordinator -> Driver -> | RayPool -> Cluster -> | Seat -> LocalPool -> guard -> worker
       this process          |  the driver process   |  a Ray actor for each slot, on any node

Files go out as `Parcel`s and come back as `Piece`s. Only the driver process and the seats import Ray.
"""

import importlib.util

from sweep.errors import SweepError
from sweep.run.cluster.address import reach
from sweep.run.cluster.driver import Driver
from sweep.run.cluster.own_code import OwnCode
from sweep.run.placement import Machines, Needs
from sweep.run.pool import Pool, Program
from sweep.run.progress import say
from sweep.task import Task


def connect(task: Task, program: Program, machines: Machines, needs: Needs) -> Pool:
    if importlib.util.find_spec("ray") is None:
        raise SweepError(
            "--ray needs Ray, which is not installed. Install sweep with its extra: pip install '.[ray]' "
            "in sweep's source folder, here and on every node."
        )
    if machines.gpus not in (None, "none"):
        raise SweepError(
            f"--gpus {machines.gpus} names GPUs of this machine, but on a cluster Ray shares them out. "
            "Limit the run with --workers, or use --gpus none."
        )
    code = None
    if task.kind in ("command", "function"):
        code = OwnCode.of(task, machines.send)
        program, needs = code.relocate(program), code.loosen(needs, program)
    elif machines.send:
        raise SweepError("--send is for own code. The built-in model's corpus travels without it.")
    address = reach(machines.ray or "")
    if code:
        say(code.statement(program))
    return Driver(address, "sweep.run.cluster.pool:open_pool", program, machines, needs, task.saves, code)
