"""What to assume of a channel where feedback says nothing, or nonsense."""

from cogradio.engine.vocabulary import Measurements

UNKNOWN_DB = 15.0
TYPICAL_SPREAD_DB = 12.0


def credible_spread_db(measured: Measurements) -> float:
    spread_db = measured.eigen_spread_db
    return spread_db if spread_db is not None and -20 < spread_db < 80 else TYPICAL_SPREAD_DB
