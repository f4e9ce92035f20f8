"""Figures with controls, which work in JupyterLab and in a handout with no kernel or network.

A fit comes in, and an `Explorer` goes out: tables of values for every setting of the controls, and
a Vega chart that draws the chosen one. Start with ``_covariance.py``. The charts are put together
in ``charts.py``, and their controls in ``controls.py``.
"""

from chapter17.explorers._covariance import covariance
from chapter17.explorers._pooling import pooling
from chapter17.explorers._prediction import prediction
from chapter17.explorers.charts import MIME_TYPE, Explorer

__all__ = ["MIME_TYPE", "Explorer", "covariance", "pooling", "prediction"]
