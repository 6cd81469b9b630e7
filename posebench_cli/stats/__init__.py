"""One method for every interval and test. It knows nothing of cameras or settings.

A `statistic` says how each image moves its value. `draws` sums these moves over whatever is drawn
at once, and finds their variance from a few slow cosines. `intervals` turns that into bounds, and
`paired` into the test of a difference. `estimates` puts the steps together.
"""
