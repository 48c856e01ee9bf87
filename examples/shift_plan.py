"""Learn a weekly rota from a CP-SAT model, when what each shift costs is known only afterwards."""

import numpy as np
from ortools.sat.python import cp_model

import ftpl
from oracles import LinearProgram

STAFF, DAYS = ["day crew", "relief", "agency"], ["Mon", "Tue", "Wed", "Thu", "Fri"]

model = cp_model.CpModel()
works = {(who, day): model.new_bool_var(f"{who} {day}") for who in STAFF for day in DAYS}
contract = model.new_bool_var("agency contract")
for day in DAYS:
    model.add_exactly_one(works[who, day] for who in STAFF)
    model.add_implication(works["agency", day], contract)
for who in STAFF:
    model.add(sum(works[who, day] for day in DAYS) <= 3)
model.minimize(100 * sum(works.values()) + 40 * contract)

# The shifts' costs vary. The contract's 40 is paid in every week that uses it.
oracle = LinearProgram.from_model(model, varying=works)

rng = np.random.default_rng(0)
simulated_weeks = rng.uniform(60, 160, oracle.dim) * rng.lognormal(0, 0.2, (30, oracle.dim))
learner = ftpl.learner(oracle, seed=0)
result = ftpl.play(learner, simulated_weeks)

plan = learner.decide()
print("next week:", ", ".join(plan.as_dict()))
print("agency contract:", "yes" if plan["agency contract"] else "no")
print(f"paid {result.total:,.0f}; best fixed in hindsight {result.best_fixed:,.0f}")
