def number(cells):
    return pd.to_numeric(cells.str.split().str[0], errors="coerce")


WRONG = {
    "millimeters": [
        number,  # ignores the unit
        lambda cells: pd.to_numeric(cells.str.removesuffix(" mm"), errors="coerce"),  # loses centimeters
        lambda cells: millimeters_solution(cells).fillna(0),
        lambda cells: millimeters_solution(cells).dropna(),
    ],
    "coverage_by_group": [
        lambda truth, low, high, groups: (truth <= high).groupby(groups).mean(),  # one end
        lambda truth, low, high, groups: ((low < truth) & (truth < high)).groupby(groups).mean(),
        lambda truth, low, high, groups: truth.between(low, high).groupby(groups).sum() / len(truth),
    ],
    "label_or_abstain": [
        lambda p, classes, threshold: classes[p.argmax(axis=1)],  # never abstains
        lambda p, classes, threshold: np.where(p[:, 1] >= threshold, classes[1], "unsure"),  # one class
        lambda p, classes, threshold: np.where(p.max() >= threshold, classes[p.argmax(axis=1)], "unsure"),
        lambda p, classes, threshold: np.where(p.max(1) > threshold, classes[p.argmax(axis=1)], "unsure"),
    ],
}
