"""Turn a solver of your own into a learner: order five jobs whose urgency changes every day."""

import numpy as np

import ftpl

HOURS = np.array([3.0, 1.0, 4.0, 2.0, 2.5])


def finishing_times(urgency):
    """Minimise urgency @ finishing times on one machine: most urgency per hour goes first."""
    order = np.argsort(-urgency / HOURS, kind="stable")
    finish = np.empty(HOURS.size)
    finish[order] = HOURS[order].cumsum()
    return finish


ftpl.check_oracle(finishing_times, dim=5)

learner = ftpl.learner(finishing_times, dim=5, seed=0)
simulated_days = np.random.default_rng(0).exponential([9, 1, 2, 8, 3], size=(250, 5))
paid = 0.0
for urgency in simulated_days:
    decision = learner.decide()  # The order is fixed before the day's urgency is known.
    paid += decision.cost(urgency)
    learner.observe(urgency)

totals = simulated_days.sum(axis=0)
print("tomorrow's order:", np.argsort(learner.decide().x))
print(f"paid {paid:,.0f}; best fixed in hindsight {totals @ finishing_times(totals):,.0f}")
