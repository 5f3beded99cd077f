"""The simulator: will this pool keep these promises, and how many executors would?"""

from .simulation import Simulation, executors_needed, simulate

__all__ = ["Simulation", "executors_needed", "simulate"]
