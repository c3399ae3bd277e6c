def vote_with(weigh, order=2):
    def answer(nodes, edges):
        w = weigh(np.linalg.norm(edges[: len(nodes) - 1], ord=order, axis=1))
        return w @ nodes[1:, :-1] / w.sum()

    return answer


WRONG = {
    "weighted_vote": [
        lambda nodes, edges: nodes[1:, :-1].mean(axis=0),
        vote_with(lambda D: 1 / D, order=1),
        vote_with(lambda D: 1 / D**2),
        lambda nodes, edges: np.append(weighted_vote_solution(nodes, edges), 0),  # keeps the flag
    ],
    "disguise": [
        lambda points: points + 1,
        lambda points: -points,
        lambda points: 2 * points,
    ],
    "without_self": [
        lambda found: found[:, 1:],
        lambda found: found[:, :-1],
        lambda found: np.array([row[row != t][1 - len(row) :] for t, row in enumerate(found)]),
    ],
}
