"""Splitting each batch over the devices of one host or several; on a CPU, each core counts as one.

XLA hardly threads small operations, such as those of one time step. A device takes its share of
the batch through the whole step, and the devices meet once, to add up their gradients.
"""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jax.flatten_util import ravel_pytree
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, PyTree
from joblib import cpu_count

from netwright.training import hosts
from netwright.training.compiling import compiled, on_cpu

AXIS = "batch"
WHOLE, SHARED_OUT = PartitionSpec(), PartitionSpec(AXIS)

MOST_CPU_DEVICES = 8
LEAST_EXAMPLES = 8  # for each device
LEAST_PRODUCTS = 2e6  # multiplications for each device in a forward pass; a meeting takes 50 us
ACCELERATOR_SPEED = 500  # roughly, over a core's
LOOP_PRODUCTS = 2000  # what else a time step costs for each example, in multiplications
MOST_DENSE_PARAMETERS = 200_000  # XLA threads larger layers well, and their update is not split
HOSTS_ONLY = 0  # the `positions` of batches that may be split, but gain nothing by it on one host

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
    """The first `per_host` devices of each host, which share each batch; or one `alone`."""

    per_host: int = 1
    has_idle_cores: bool = True
    n_hosts: int = 1
    alone: jax.Device | None = None

    @staticmethod
    def for_members(
        n_members: int, n_parameters: int, batch_size: int, positions: float | None
    ) -> list[Devices]:
        """Each member's. Only hosts, which are there to be used, split several members' batches."""
        if hosts.count() > 1:
            if positions is None:
                raise ValueError("Several hosts split each batch, which needs `positions`.")
            return [Devices.on_all_hosts(n_parameters, batch_size, positions)] * n_members
        if n_members == 1 and positions is not None:
            return [Devices.worth_using(n_parameters, batch_size, positions)]
        if on_cpu() or n_members == 1:
            return [Devices(1, has_idle_cores=n_members < cpu_count())] * n_members
        own = jax.local_devices()
        return [Devices(alone=own[index % len(own)]) for index in range(n_members)]

    @staticmethod
    def worth_using(n_parameters: int, batch_size: int, positions: float) -> Devices:
        """As many as gain time, if an example uses each parameter at about `positions` places."""
        if on_cpu() and positions == 1 and n_parameters > MOST_DENSE_PARAMETERS:
            return Devices()
        products = n_parameters * positions + LOOP_PRODUCTS * (positions - 1)
        busy = int(products * batch_size / LEAST_PRODUCTS / (1 if on_cpu() else ACCELERATOR_SPEED))
        most = max(1, min(jax.local_device_count(), batch_size // LEAST_EXAMPLES, busy))
        count = max(n for n in range(1, most + 1) if batch_size % n == 0)
        return Devices(count, has_idle_cores=2 * count <= cpu_count())

    @staticmethod
    def on_all_hosts(n_parameters: int, batch_size: int, positions: float) -> Devices:
        """As many on each host as gain time on the smallest."""
        own = Devices.worth_using(n_parameters, -(-batch_size // hosts.count()), positions)
        per_host = min(hosts.opinions("the choice of devices", own.per_host))
        hosts.connect(per_host)
        return replace(own, per_host=per_host, n_hosts=hosts.count())

    @property
    def count(self) -> int:
        """On all hosts."""
        return self.per_host * self.n_hosts

    @property
    def own(self) -> range:
        """Which of them this host has."""
        first = self.per_host * jax.process_index() if self.n_hosts > 1 else 0
        return range(first, first + self.per_host)

    def padded(self, batch_size: int) -> int:
        """The rows of a batch once it has an equal share for each device."""
        return batch_size + -batch_size % self.count

    def compile(self, function: Callable[..., Any], takes: Any, gives: Any) -> Callable[..., Any]:
        """`function` as a program on all devices. Each of its values is WHOLE or SHARED_OUT."""
        if self.count == 1:
            return compiled(function, threaded=self.has_idle_cores)
        mesh = self._mesh()
        split = jax.shard_map(function, mesh=mesh, in_specs=takes, out_specs=gives, check_vma=False)
        results: dict[str, Any] = (
            {"out_shardings": self._sharding(WHOLE)} if self.n_hosts > 1 else {}
        )
        program = compiled(split, threaded=self.has_idle_cores, **results)

        def run(*arguments: Any) -> Any:
            with _ONE_AT_A_TIME, hosts.noticing_losses():
                return jax.block_until_ready(program(*arguments))

        return run

    def place(self, arrays: PyTree, how: PartitionSpec = WHOLE) -> PyTree:
        """`arrays` where a program takes them, so that its first call is like the later ones.

        Between calls, each of several hosts has everything whole, so that one can save it.
        """
        if self.n_hosts > 1:
            return self._from_hosts(jax.device_get(arrays), WHOLE)
        return jax.device_put(arrays, self._sharding(how) if self.count > 1 else self.alone)

    def joined(self, shares: PyTree) -> PyTree:
        """This host's shares of some arrays, as a program takes them."""
        return self._from_hosts(shares, SHARED_OUT) if self.n_hosts > 1 else shares

    def own_index(self) -> int | Array:
        """Within a program, which device this is."""
        return jax.lax.axis_index(AXIS) if self.count > 1 else 0

    def add_up(self, arrays: PyTree) -> PyTree:
        """Within a program, the sums over the devices. One message costs less than several."""
        if self.count == 1:
            return arrays
        flat, unravel = ravel_pytree(arrays)
        return unravel(jax.lax.psum(flat, AXIS))

    def _from_hosts(self, arrays: PyTree, how: PartitionSpec) -> PyTree:
        local = jax.tree.map(np.asarray, arrays)
        return jax.make_array_from_process_local_data(self._sharding(how), local)

    def _sharding(self, how: PartitionSpec) -> NamedSharding:
        return NamedSharding(self._mesh(), how)

    def _mesh(self) -> Mesh:
        return Mesh(hosts.first_devices(self.per_host), (AXIS,))
