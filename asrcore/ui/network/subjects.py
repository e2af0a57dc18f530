"""The models that can be looked into, and their layers, found once for all visitors."""

from collections.abc import Hashable
from typing import NamedTuple

import streamlit as st

from asrcore.lessons.network.layers import Blueprint, find_layers
from asrcore.lessons.network.subjects import Subject
from asrcore.recognition.delft.predictor import load_predictor
from asrcore.recognition.delft.recnet import DEFAULT_MODEL
from asrcore.recognition.delft.smoother import load_smoother
from asrcore.recognition.live import smoothers
from asrcore.recognition.models import model_names
from asrcore.ui.shared import models


class Opened(NamedTuple):
    subject: Subject
    blueprint: Blueprint
    version: Hashable  # for the key of a cached result


def subject_names() -> list[str]:
    """Return our recognisers, and then the Elman networks that read a Recnet's output."""
    recognisers = [*models.ready_models("ctc"), *models.ready_models("frames")]
    predictors = model_names("next-symbol") if DEFAULT_MODEL in recognisers else []
    return [*recognisers, *smoothers(), *predictors]


def open_subject(name: str) -> Opened:
    if recnet := smoothers().get(name):
        subject = Subject(models.network(recnet), load_smoother(name))
    elif name in model_names("next-symbol"):
        subject = Subject(models.network(DEFAULT_MODEL), load_predictor(name))
    else:
        subject = Subject(models.network(name))
    version = models.version(name), models.version(subject.model.name)
    return Opened(subject, _blueprint(subject, version), version)


@st.cache_resource(max_entries=40, show_spinner=False)
def _blueprint(_subject: Subject, version: Hashable) -> Blueprint:
    return find_layers(_subject)
