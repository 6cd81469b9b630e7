"""Intervals and paired tests. They know nothing of cameras or settings.

`design` says how the images are laid out, and `sample` how much evidence one method's errors on
them hold, with the help of `dependence` and `rigs`. `linear` writes each statistic as a mean over
the images, from which `intervals` and `paired` work. `statistic` puts these together. `draws` and
`medians_of_runs` are for numbers of which a whole run or scene gives one.
"""
