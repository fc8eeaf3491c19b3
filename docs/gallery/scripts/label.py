"""
Choose rows to label
====================

When labels are costly, label a coreset. It is chosen from the inputs alone, and ``keep`` grows it
without wasting the labels that you already have.

The data are handwritten digits, by E. Alpaydin and C. Kaynak, through scikit-learn.
"""

import liblmo
import matplotlib.pyplot as plt
import numpy as np
from numpy.typing import ArrayLike
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.svm import SVC

pool, test, labels, test_labels = train_test_split(*load_digits(return_X_y=True), random_state=0)

budgets = [20, 40, 80, 160]
chosen, rows = [], None
for budget in budgets:
    summary = liblmo.summarise(pool, budget, rows=True, keep=rows)
    rows = summary.indices
    chosen.append(summary)

# %%
# Train a classifier on the chosen rows, and on as many random ones.


def accuracy(rows: ArrayLike | None) -> float:
    return float(SVC(C=10).fit(pool[rows], labels[rows]).score(test, test_labels))


random = np.random.default_rng(0)
ours = [accuracy(summary.indices) for summary in chosen]
chance = [[accuracy(random.choice(len(pool), n, False)) for n in budgets] for _ in range(20)]
for budget, score, usual in zip(budgets, ours, np.mean(chance, axis=0), strict=True):
    print(f"{budget:3} labels: {score:.0%} right, and with random rows {usual:.0%}")

_, (left, right) = plt.subplots(1, 2, figsize=(8, 3.5), layout="constrained")
digits = np.pad(chosen[0].points.reshape(4, 5, 8, 8), [(0, 0), (0, 0), (1, 1), (1, 1)])
left.imshow(np.block([list(row) for row in digits]), cmap="gray_r")
left.set(title="The first 20 to label", xticks=[], yticks=[])
right.plot(budgets, ours, "o-", label="summarise")
low, high = np.min(chance, axis=0), np.max(chance, axis=0)
right.fill_between(budgets, low, high, color="0.85", label="range of 20 random choices")
right.set(xlabel="labels", ylabel="test accuracy", xticks=budgets)
right.legend()
plt.show()
