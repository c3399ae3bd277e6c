WRONG = {
    "batch_vote": [
        lambda w, labels: np.einsum("gj,gjc->c", w, labels),
        lambda w, labels: np.einsum("gj,gjc->gj", w, labels),
        lambda w, labels: labels.mean(axis=1),
    ],
    "messages_sum_first": [
        lambda z, h, W, B: np.einsum("ijq,jb,qab->ia", z, h, W) + (h.sum(axis=0) - h) @ B.T,  # keeps j = i
        lambda z, h, W, B: messages_by_loops(z, h, W, 0 * B),
        lambda z, h, W, B: messages_by_loops(z, h, W, B.T),
        lambda z, h, W, B: messages_by_loops(z, h, W.transpose(0, 2, 1), B),
    ],
    "compilations": [
        lambda lengths: len(set(lengths)),
        lambda lengths: len(set(np.floor(np.log2(lengths)))),
        lambda lengths: len(set(np.round(np.log2(lengths)))),
    ],
}
