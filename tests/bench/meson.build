executable('baseline', 'baseline.cpp')
