"""What is learned of each channel: how it is occupied, and what it carries."""

from cogradio.engine.spectrum.knowledge.occupancy import SpectrumKnowledge

__all__ = ["SpectrumKnowledge"]
