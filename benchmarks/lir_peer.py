"""Times lir's MVKD on the arrays in an .npz file, and adds its answers. lir needs Python 3.12."""

import sys
import time

import numpy as np
from lir.lrsystems.two_level import TwoLevelModelNormalKDE

with np.load(sys.argv[1]) as given:
    tokens, sources, first, second = (given[n] for n in ("tokens", "sources", "first", "second"))
model = TwoLevelModelNormalKDE().fit_on_unpaired_instances(tokens, sources)
# Aitken and Lucy's bandwidth in place of lir's own, so that the answers can be compared.
count, features = len(np.unique(sources)), tokens.shape[1]
model.kernel_bandwidth_sq = (4 / ((2 * features + 1) * count)) ** (2 / (features + 4))
start = time.process_time()
log10_lr = model.transform(first, second)
np.savez(sys.argv[1], log10_lr=log10_lr, seconds=time.process_time() - start)
