"""Write student-t.tsv: scipy's Student t, and mpmath's where scipy's tail underflows."""

import math

import mpmath
from scipy import stats


def compute_log_tail(t, df):
    mpmath.mp.dps = 60
    t, df = mpmath.mpf(t), mpmath.mpf(df)
    scale = (df + t * t) / (t * (df + 1))

    def compute_log_kernel(x):
        return -(df + 1) / 2 * mpmath.log1p(x * x / df)

    area = mpmath.quad(
        lambda s: mpmath.exp(compute_log_kernel(t + s * scale) - compute_log_kernel(t)),
        [0, 1, 10, 100, mpmath.inf],
    )
    constant = mpmath.loggamma((df + 1) / 2) - mpmath.loggamma(df / 2)
    return float(
        constant - mpmath.log(df * mpmath.pi) / 2 + compute_log_kernel(t) + mpmath.log(area * scale)
    )


print("# df\tt\tln P(T > t)\t97.5% quantile")
for df in [1, 2, 3.7, 9, 30, 99, 101, 1e3, 17913, 1e6, 1e7, 1e8, 1e9]:
    for t in [-4, -1, 0, 0.3, 1.49, 1.51, 1.96, 5, 30, 45, 600, 1e6]:
        p = stats.t.sf(t, df)
        ln_p = float(stats.t.logsf(t, df)) if p > 1e-300 else compute_log_tail(t, df)
        assert math.isfinite(ln_p)
        print(df, t, ln_p, float(stats.t.isf(0.025, df)), sep="\t")
