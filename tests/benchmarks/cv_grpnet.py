"""As glmnet.R, by adelie, which needs an environment of its own: python cv_grpnet.py FILE ROWS COLUMNS FAMILY"""

import sys
import time

import adelie
import numpy as np

rows, columns, family = int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
cells = np.fromfile(sys.argv[1]).reshape(columns + 1, rows)
x, y = cells[:-1].T, cells[-1]
y = 1.0 * (y[:, None] == np.unique(y)) if family == "multinomial" else y
started = time.process_time()
adelie.cv_grpnet(x, getattr(adelie.glm, family)(y), n_folds=10, lmda_path_size=100, progress_bar=False)
print(time.process_time() - started)
