"""Figures with controls, which work in JupyterLab and in a handout with no kernel or network."""

from chapter17.explorers._covariance import covariance
from chapter17.explorers._pooling import pooling
from chapter17.explorers._prediction import prediction
from chapter17.explorers.charts import MIME_TYPE, Explorer

__all__ = ["MIME_TYPE", "Explorer", "covariance", "pooling", "prediction"]
