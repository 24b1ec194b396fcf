"""Estimators that drop into a scikit-learn pipeline, their rules, and the functions that save and load them."""

from reticent.learners.erasable.estimators import ErasableForestClassifier, ErasableForestRegressor
from reticent.learners.matching import Condition
from reticent.learners.model_files import load_model
from reticent.learners.rule import Rule
from reticent.learners.trees.classifiers import ADTreeClassifier, BFTreeClassifier, C45Classifier, PARTClassifier
from reticent.membership.encoder_files import load_encoder, save_encoder
from reticent.membership.encoders import HammingEncoder, LSHEncoder

__all__ = [
    "ADTreeClassifier",
    "BFTreeClassifier",
    "C45Classifier",
    "Condition",
    "ErasableForestClassifier",
    "ErasableForestRegressor",
    "HammingEncoder",
    "LSHEncoder",
    "PARTClassifier",
    "Rule",
    "load_encoder",
    "load_model",
    "save_encoder",
]
