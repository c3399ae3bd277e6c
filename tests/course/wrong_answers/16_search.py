def ranked(table, query):
    return np.linalg.norm(table - query, axis=1).argsort()


def leaves(node, query=None):
    """The rows of all leaves, or with a query, of its own leaf alone."""
    if isinstance(node, list):
        return node
    if query is None:
        return leaves(node.below) + leaves(node.above)
    return leaves(node.below if query[node.column] < node.value else node.above, query)


def near(rows, table, query, radius):
    return [row for row in rows if np.linalg.norm(table[row] - query) <= radius]


WRONG = {
    "distance_to_box": [
        lambda query, low, high: np.linalg.norm(query - (low + high) / 2),  # to the center
        lambda query, low, high: np.abs(query - np.clip(query, low, high)).max(),  # one column
        lambda query, low, high: np.linalg.norm(np.maximum(query - high, 0)),  # one side
        lambda query, low, high: np.linalg.norm(np.minimum(abs(query - low), abs(query - high))),  # a corner
    ],
    "within": [
        lambda node, table, query, radius: near(leaves(node), table, query, radius),  # never prunes
        lambda node, table, query, radius: near(leaves(node, query), table, query, radius),  # never crosses
        lambda node, table, query, radius: leaves(node, query),  # never measures
    ],
    "rerank": [
        lambda table, rough, query, n, k: ranked(rough, query)[:k],  # no second look
        lambda table, rough, query, n, k: ranked(table, query)[:k],  # brute force
        lambda table, rough, query, n, k: ranked(table[ranked(rough, query)[:n]], query)[:k],  # positions
    ],
}
