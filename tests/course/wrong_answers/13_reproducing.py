def resamples(ratios):
    return np.random.default_rng(0).choice(ratios, (2000, len(ratios)))


WRONG = {
    "sign_test": [
        lambda wins, losses: binomtest(wins, wins + losses, alternative="greater").pvalue,
        lambda wins, losses: 2 * comb(wins + losses, wins) / 2 ** (wins + losses),  # this result alone
        lambda wins, losses: 2 * binomtest(min(wins, losses), wins + losses, alternative="less").pvalue,
    ],
    "interval": [
        lambda ratios: np.percentile(ratios, [2.5, 97.5]),
        lambda ratios: np.percentile(resamples(ratios).mean(axis=1), [2.5, 97.5]),
        lambda ratios: np.percentile(gmean(resamples(ratios), axis=1), [5, 95]),
    ],
    "honest_best": [
        lambda grid: grid.min(axis=0).mean(),
        lambda grid: grid.mean(axis=1).min(),
        lambda grid: grid[grid[:, 0].argmin(), 1],
    ],
}
