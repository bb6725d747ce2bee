sources = files('alignment.cpp', 'findings.cpp', 'jobs.cpp', 'matching.cpp', 'outliers.cpp',
                'peers.cpp', 'periods.cpp', 'recordings.cpp', 'stages.cpp', 'stragglers.cpp',
                'waits.cpp')
dependencies = [analysis_dep]
