"""Splitting each batch over several devices; on a CPU, each core counts as one.

XLA hardly threads small operations, such as those of one time step. A device takes its share of
the batch through the whole step, and the devices meet once, to add up their gradients.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import jax
from jax.flatten_util import ravel_pytree
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, PyTree
from joblib import cpu_count

from netwright.training.compiling import compiled

AXIS = "batch"
WHOLE, SHARED_OUT = PartitionSpec(), PartitionSpec(AXIS)

MOST_CPU_DEVICES = 8
LEAST_EXAMPLES = 8  # for each device
LEAST_PRODUCTS = 2e6  # multiplications for each device in a forward pass; a meeting takes 50 us
LOOP_PRODUCTS = 2000  # what else a time step costs for each example, in multiplications
MOST_DENSE_PARAMETERS = 200_000  # XLA threads larger layers well, and their update is not split

# Two programs whose devices started in different orders would wait for each other for ever.
_ONE_AT_A_TIME = threading.Lock()


def count_cores_as_devices() -> None:
    """Have JAX show a device for each core, unless the user has set it up or it has started."""
    by_flag = "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if not by_flag and jax.config.values["jax_num_cpu_devices"] < 0:
        with suppress(RuntimeError):
            jax.config.update("jax_num_cpu_devices", min(cpu_count(), MOST_CPU_DEVICES))


@dataclass(frozen=True)
class Devices:
    """The first `count` devices, which share each batch."""

    count: int = 1
    has_idle_cores: bool = True

    @staticmethod
    def beside_others(n_members: int) -> "Devices":
        """One device, for each of several networks that train side by side."""
        return Devices(1, has_idle_cores=n_members < cpu_count())

    @staticmethod
    def worth_using(n_parameters: int, batch_size: int, positions: float) -> "Devices":
        """As many as gain time, if an example uses each parameter at about `positions` places."""
        if positions == 1 and n_parameters > MOST_DENSE_PARAMETERS:
            return Devices()
        products = n_parameters * positions + LOOP_PRODUCTS * (positions - 1)
        busy = int(products * batch_size / LEAST_PRODUCTS)
        most = max(1, min(jax.local_device_count(), batch_size // LEAST_EXAMPLES, busy))
        count = max(n for n in range(1, most + 1) if batch_size % n == 0)
        return Devices(count, has_idle_cores=2 * count <= cpu_count())

    def compile(self, function: Callable[..., Any], takes: Any, gives: Any) -> Callable[..., Any]:
        """`function` as a program on all devices. Each of its values is WHOLE or SHARED_OUT."""
        if self.count == 1:
            return compiled(function, threaded=self.has_idle_cores)
        split = jax.shard_map(
            function, mesh=self._mesh(), in_specs=takes, out_specs=gives, check_vma=False
        )
        program = compiled(split, threaded=self.has_idle_cores)

        def run(*arguments: Any) -> Any:
            with _ONE_AT_A_TIME:
                return jax.block_until_ready(program(*arguments))

        return run

    def place(self, arrays: PyTree, how: PartitionSpec = WHOLE) -> PyTree:
        """`arrays` where a program takes them, so that its first call is like the later ones."""
        return jax.device_put(arrays, NamedSharding(self._mesh(), how) if self.count > 1 else None)

    def own_index(self) -> int | Array:
        """Within a program, which device this is."""
        return jax.lax.axis_index(AXIS) if self.count > 1 else 0

    def add_up(self, arrays: PyTree) -> PyTree:
        """Within a program, the sums over the devices. One message costs less than several."""
        if self.count == 1:
            return arrays
        flat, unravel = ravel_pytree(arrays)
        return unravel(jax.lax.psum(flat, AXIS))

    def _mesh(self) -> Mesh:
        return Mesh(jax.local_devices()[: self.count], (AXIS,))
