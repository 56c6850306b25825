"""Runs tasks on every core, or on a Dask cluster, through one loop. It knows no mathematics."""

from verifiedml.workers.loop import Lost, run_tasks, usable_cores
from verifiedml.workers.ordered import results_in_order
from verifiedml.workers.pool import ONE_THREAD, ClusterError

__all__ = ["ONE_THREAD", "ClusterError", "Lost", "results_in_order", "run_tasks", "usable_cores"]
