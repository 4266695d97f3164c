"""What every face calls. Only the names that `loopwright` itself exports are public.

| For                     | Modules                                                                    |
|-------------------------|----------------------------------------------------------------------------|
| The Python API          | project, loop, results, pursuing, function                                 |
| Work in another process | job, worker, tasks, detached                                               |
| One run                 | opening, working, applying                                                 |
| Loops                   | patterns, loops, syncing, refreshing                                       |
| Schedules               | timetable, keeping, breakage, scheduling, rehearsal, hosting               |
| Views, with no engine   | reading, standing, stories, patches, digests, attention, costs, acceptance |
| Claude Code             | conversations, handing                                                     |
| A fleet                 | fleet_jobs, checkouts, moving                                              |
"""
