"""Turn any offline optimiser into an online learner."""

from typing import TYPE_CHECKING

from ftpl.exports import lazy_exports

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ftpl.adapter import as_oracle as as_oracle
    from ftpl.decision import Decision as Decision
    from ftpl.errors import CheckpointError as CheckpointError
    from ftpl.errors import ConformanceError as ConformanceError
    from ftpl.errors import FtplError as FtplError
    from ftpl.errors import InfeasibleError as InfeasibleError
    from ftpl.errors import InputError as InputError
    from ftpl.errors import OracleError as OracleError
    from ftpl.errors import TimeLimitError as TimeLimitError
    from ftpl.errors import UnboundedError as UnboundedError
else:
    __getattr__, __dir__, __all__ = lazy_exports(
        __name__,
        {
            "adapter": "as_oracle",
            "decision": "Decision",
            "errors": "FtplError InputError OracleError InfeasibleError UnboundedError "
            "TimeLimitError CheckpointError ConformanceError",
        },
    )
