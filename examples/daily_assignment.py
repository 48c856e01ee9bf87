"""Send vans to districts each morning, before the day's driving times are known."""

import numpy as np

import ftpl
from oracles import Assignment

VANS = ["small van", "large van", "electric van"]
DISTRICTS = ["old town", "harbour", "airport", "suburbs"]
PLANNED_MINUTES = np.array([[40, 55, 70, 60], [45, 50, 60, 65], [35, 60, 80, 55]])

oracle = Assignment(VANS, DISTRICTS, forbidden=[("large van", "old town")], nominal=PLANNED_MINUTES)
learner = ftpl.learner(oracle, seed=0)

rng = np.random.default_rng(0)
plan = oracle.solve(PLANNED_MINUTES)
learned = planned = 0.0
for day in range(200):
    decision = learner.decide()
    minutes = PLANNED_MINUTES * rng.lognormal(0, 0.1, PLANNED_MINUTES.shape)  # Simulated.
    if day >= 80:
        minutes[:, DISTRICTS.index("harbour")] += 45  # Roadworks begin, unannounced.
    costs = minutes.ravel()
    learner.observe(costs)
    learned += decision.cost(costs)
    planned += plan.cost(costs)

for van, district in learner.decide().pairs:
    print(f"{van} -> {district}")
print(f"drove {learned:,.0f} minutes; keeping to the plan takes {planned:,.0f}")
