"""The ``chapter17`` command: a course's folder goes in; synced notebooks and handouts come out.

Start at `cli`, which names the module of each command. `pairs` holds a notebook's two files in
step, `kernels` runs notebooks, and `handouts` turns them into pages. No notebook imports any of it.
"""
