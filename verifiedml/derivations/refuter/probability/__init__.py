"""Counterexamples to steps about probability.

A *model* fixes the sizes of the random families, and makes each random symbol a function of a few
independent sources. The step is then written out as one about ordinary unknowns: the chances of the
sources' values, and a table for each symbol. The rest of the refuter searches those.
"""
