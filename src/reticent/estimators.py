"""Estimators that drop into a scikit-learn pipeline, and the functions that save and load them."""

from reticent.learners.model_files import load_model
from reticent.membership.encoder_files import load_encoder, save_encoder
from reticent.membership.encoders import HammingEncoder, LSHEncoder

__all__ = ["HammingEncoder", "LSHEncoder", "load_encoder", "load_model", "save_encoder"]
