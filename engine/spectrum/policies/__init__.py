"""The spectrum policies, and the base class of a plug-in."""

from cogradio.engine.spectrum.policies.base import Ranking, SpectrumPolicy

__all__ = ["Ranking", "SpectrumPolicy"]
