"""Trying a config's policies on copies that are thrown away, so that no slot waits for an import
or for the compiler."""

import logging

import numpy as np

from cogradio.daemon.config.plan import Config
from cogradio.daemon.config.plugins import LINK, SPECTRUM
from cogradio.engine.link.adaptation import warm_up_policy
from cogradio.engine.spectrum.access import SpectrumAccess
from cogradio.engine.spectrum.settings import SpectrumSettings
from cogradio.engine.vocabulary import Capabilities, FrameResult, Reading, Report

log = logging.getLogger(__name__)


def load_engine(config: Config, radio: Capabilities) -> None:
    link = config.link
    kind = LINK.load(config.link.policy)
    if link.theta_min and not kind.holds_theta_min:
        log.info(f"{link.policy} ignores link.theta_min")
    if link.priors and not kind.uses_counts:
        log.info(f"{link.policy} ignores link.priors")
    if link.policy in LINK.builtins and link.policy != "fixed" and radio.methods:
        warm_up_policy(kind, link, radio.methods)
    if config.spectrum and config.spectrum.policy in SPECTRUM.builtins:
        warm_up_spectrum(config.spectrum, radio)


def warm_up_spectrum(settings: SpectrumSettings, radio: Capabilities) -> None:
    kind = SPECTRUM.load(settings.policy)
    trial = SpectrumAccess(kind, settings, radio, np.random.default_rng(0))
    trial.floor.unsurveyed.clear()  # the survey would keep the policy from being asked
    for slot in range(3):
        readings = tuple(Reading(each, radio.noise_floor_db, True) for each in trial.decide(slot))
        trial.floor.error_db(slot, 0)
        results = (FrameResult(slot, 0.0, slot, 0, 0, 0, "ack"),)
        trial.learn(Report(slot, 0.0, 0.0, readings, results=results))
