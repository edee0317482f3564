"""What `revisit=due` gains over round-robin at the same budget, on simulated change rates.

2,000 pages change at random (Poisson), each at its own rate. A crawl runs daily for 120 days,
and the last 90 are scored. The simulation calls the crawler's own estimate of a page's chance of
change.

python -m benchmarks.revisit
"""

import numpy as np

from sitevec.crawler.frontier.policies.revisits import DUE_CHANCE, change_chance

PAGES, BUDGET, DAYS, WARM_UP = 2000, 200, 120, 30
SITES = {
    "a few busy pages (5% daily, the rest yearly)": lambda random: np.where(
        random.random(PAGES) < 0.05, 1, 1 / 365
    ),
    "log-uniform, from daily to yearly": lambda random: np.exp(
        random.uniform(-np.log(365), 0, PAGES)
    ),
    "all monthly": lambda random: np.full(PAGES, 1 / 30),
}


def simulate(rates, budget, policy, random):
    """The changes found a day, the share of stored pages that are current, and the checks a day."""
    checks, changes, checked_at = (np.zeros(PAGES, int) for _ in range(3))
    stale, scores = np.zeros(PAGES, bool), []
    for day in range(1, DAYS + 1):
        stale |= random.random(PAGES) < 1 - np.exp(-rates)
        if policy == "round-robin":
            chosen = np.argsort(checked_at, kind="stable")[:budget]
        else:
            facts = zip(checks, changes, checked_at, day - checked_at, strict=True)
            chances = np.array([change_chance(*page) for page in facts])
            chosen = np.argsort(-chances, kind="stable")[:budget]
            chosen = chosen[chances[chosen] >= DUE_CHANCE]
        found = stale[chosen].sum()
        changes[chosen] += stale[chosen]
        checks[chosen] += 1
        checked_at[chosen], stale[chosen] = day, False
        scores.append((found, 1 - stale.mean(), len(chosen)))
    return np.mean(scores[WARM_UP:], axis=0)


def main() -> None:
    print("| Change rates | Policy | Checks a day | Changes found a day | Pages current |")
    print("|---|---|---|---|---|")
    for name, draw in SITES.items():
        for policy in ("round-robin", "due"):
            random = np.random.default_rng(0)
            found, current, checks = simulate(draw(random), BUDGET, policy, random)
            print(f"| {name} | {policy} | {checks:.0f} | {found:.0f} | {current:.1%} |")


if __name__ == "__main__":
    main()
