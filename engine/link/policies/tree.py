"""`tree`: PSR from a decision tree, whose rules can be read."""

from collections.abc import Iterator, Sequence

import numpy as np

from cogradio.engine.link.knowledge.features import MARGIN, MCS
from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policies.base.fitted import Fitted
from cogradio.engine.link.policy import Situation
from cogradio.engine.simd.jit import kernel

_LEAVES = 32
_LEAST_TRIALS = 20
_FEATURE, _THRESHOLD, _BELOW, _ABOVE, _PSR, _TRIALS = range(6)  # of a node; a leaf has no _BELOW

_Bounds = dict[int, tuple[float, float]]  # by feature: above the first, and at most the second


class Tree(Fitted):
    """Predicts each method's PSR with a regression tree whose rules an operator can read."""

    name = "tree"
    library = "sklearn.tree"

    @staticmethod
    def blank(width: int) -> Arrays:
        return {"nodes": np.zeros((2 * _LEAVES - 1, _TRIALS + 1))}

    @staticmethod
    def fit(rows: np.ndarray, passed: np.ndarray, seed: int) -> Arrays:
        from sklearn.tree import DecisionTreeRegressor

        regressor = DecisionTreeRegressor(
            max_leaf_nodes=_LEAVES,
            min_samples_leaf=_LEAST_TRIALS,
            monotonic_cst=(np.arange(rows.shape[1]) == MARGIN).astype(int),
            random_state=seed,
        )
        tree = regressor.fit(rows, passed).tree_
        model = Tree.blank(rows.shape[1])
        children = np.maximum([tree.children_left, tree.children_right], 0)
        tests = np.maximum(tree.feature, 0), tree.threshold
        columns = *tests, *children, tree.value[:, 0, 0], tree.n_node_samples
        model["nodes"][: tree.node_count] = np.column_stack(columns)
        return model

    @staticmethod
    def evaluate(model: Arrays, rows: np.ndarray) -> np.ndarray:
        leaves = _descend(model["nodes"], rows.reshape(-1, rows.shape[-1]))
        return model["nodes"][leaves, _PSR].reshape(rows.shape[:-1])

    @staticmethod
    def check(model: Arrays, width: int) -> None:
        nodes = model["nodes"]
        for number, (feature, _, below, above, psr, _) in enumerate(nodes):
            leads_on = all(number + 1 <= child < len(nodes) for child in (below, above))
            if not (0 <= feature < width and 0 <= psr <= 1 and (leads_on or not below)):
                raise ValueError(f"node {number} is not that of a tree")
        children = nodes[nodes[:, _BELOW] > 0, _BELOW : _ABOVE + 1].astype(int)
        if len(np.unique(children)) < children.size:
            raise ValueError("two branches lead to one node")

    def justify(self, situation: Situation, method: int) -> str:
        if self.model is None:
            return situation.reason
        snrs_db, spread_db = self._look(situation)
        row = self._features.rows(np.array([method]), snrs_db[[method]], spread_db)
        (leaf,) = _descend(self.model["nodes"], row)
        return f"{situation.reason}; {rules(self.model, self._features.names)[leaf]}"


def rules(model: Arrays, names: Sequence[str]) -> dict[int, str]:
    """By leaf, as in `if 1.2 < margin_db ≤ 2.5 and not vblast: PSR 0.93 (412 trials)`."""

    def leaves(node: int, bounds: _Bounds) -> Iterator[tuple[int, str]]:
        feature, threshold, below, above, psr, trials = model["nodes"][node]
        if not below:
            tests = " and ".join(_test(n, names[n], *bounds[n]) for n in sorted(bounds))
            yield node, f"if {tests or 'anything'}: PSR {psr:.2f} ({trials:.0f} trials)"
            return
        low, high = bounds.get(int(feature), (-np.inf, np.inf))
        yield from leaves(int(below), bounds | {int(feature): (low, threshold)})
        yield from leaves(int(above), bounds | {int(feature): (threshold, high)})

    return dict(leaves(0, {}))


def _test(feature: int, name: str, low: float, high: float) -> str:
    if feature > MCS:
        return name if low > 0 else f"not {name}"
    if high == np.inf:
        return f"{name} > {low:.1f}"
    return f"{name} ≤ {high:.1f}" if low == -np.inf else f"{low:.1f} < {name} ≤ {high:.1f}"


@kernel
def _descend(nodes: np.ndarray, rows: np.ndarray) -> np.ndarray:
    leaves = np.empty(len(rows), np.int64)
    for n in range(len(rows)):
        node = 0
        while nodes[node, _BELOW]:
            is_below = rows[n, int(nodes[node, _FEATURE])] <= nodes[node, _THRESHOLD]
            node = int(nodes[node, _BELOW if is_below else _ABOVE])
        leaves[n] = node
    return leaves
