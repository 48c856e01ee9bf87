"""Turn any offline optimiser into an online learner."""

from typing import TYPE_CHECKING

from ftpl.exports import lazy_exports

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ftpl.adapter import as_oracle as as_oracle
    from ftpl.checkpoint.store import load as load
    from ftpl.checkpoint.store import save as save
    from ftpl.decision import Decision as Decision
    from ftpl.domains.simplex import Simplex as Simplex
    from ftpl.errors import CheckpointError as CheckpointError
    from ftpl.errors import ConformanceError as ConformanceError
    from ftpl.errors import FtplError as FtplError
    from ftpl.errors import InfeasibleError as InfeasibleError
    from ftpl.errors import InputError as InputError
    from ftpl.errors import OracleError as OracleError
    from ftpl.errors import TimeLimitError as TimeLimitError
    from ftpl.errors import UnboundedError as UnboundedError
    from ftpl.evaluation.replay import play as play
    from ftpl.evaluation.result import Result as Result
    from ftpl.learners.base import Learner as Learner
    from ftpl.learners.defaults import learner as learner
    from ftpl.learners.experts.adahedge import AdaHedge as AdaHedge
    from ftpl.learners.leaders.adaptive import AdaFTPL as AdaFTPL
    from ftpl.learners.leaders.ftl import FTL as FTL
    from ftpl.learners.leaders.lazy import LazyLeader as LazyLeader
    from ftpl.learners.leaders.perturbed import FTPL as FTPL
else:
    __getattr__, __dir__, __all__ = lazy_exports(
        __name__,
        {
            "adapter": "as_oracle",
            "checkpoint.store": "load save",
            "decision": "Decision",
            "domains.simplex": "Simplex",
            "errors": "CheckpointError ConformanceError FtplError InfeasibleError "
            "InputError OracleError TimeLimitError UnboundedError",
            "evaluation.replay": "play",
            "evaluation.result": "Result",
            "learners.base": "Learner",
            "learners.defaults": "learner",
            "learners.experts.adahedge": "AdaHedge",
            "learners.leaders.adaptive": "AdaFTPL",
            "learners.leaders.ftl": "FTL",
            "learners.leaders.lazy": "LazyLeader",
            "learners.leaders.perturbed": "FTPL",
        },
    )
