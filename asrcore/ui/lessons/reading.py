"""Further reading for each lesson, by the name of its file."""

from typing import NamedTuple


class Work(NamedTuple):
    authors: str
    year: int
    title: str
    venue: str


READING = {
    "mfccs": [
        Work(
            "Davis and Mermelstein",
            1980,
            "Comparison of parametric representations for monosyllabic word recognition in "
            "continuously spoken sentences",
            "IEEE Transactions on Acoustics, Speech, and Signal Processing",
        ),
        Work(
            "Stevens, Volkmann and Newman",
            1937,
            "A scale for the measurement of the psychological magnitude pitch",
            "Journal of the Acoustical Society of America",
        ),
    ],
    "cells": [
        Work(
            "Bengio, Simard and Frasconi",
            1994,
            "Learning long-term dependencies with gradient descent is difficult",
            "IEEE Transactions on Neural Networks",
        ),
        Work("Hochreiter and Schmidhuber", 1997, "Long short-term memory", "Neural Computation"),
        Work(
            "Cho et al.",
            2014,
            "Learning phrase representations using RNN encoder-decoder for statistical machine "
            "translation",
            "EMNLP",
        ),
    ],
    "directions": [
        Work(
            "Schuster and Paliwal",
            1997,
            "Bidirectional recurrent neural networks",
            "IEEE Transactions on Signal Processing",
        ),
        Work(
            "Graves and Schmidhuber",
            2005,
            "Framewise phoneme classification with bidirectional LSTM and other neural network "
            "architectures",
            "Neural Networks",
        ),
    ],
    "ctc": [
        Work(
            "Graves, Fernández, Gomez and Schmidhuber",
            2006,
            "Connectionist temporal classification: labelling unsegmented sequence data with "
            "recurrent neural networks",
            "ICML",
        ),
        Work("Hannun", 2017, "Sequence modeling with CTC", "Distill"),
    ],
    "viterbi": [
        Work(
            "Viterbi",
            1967,
            "Error bounds for convolutional codes and an asymptotically optimum decoding algorithm",
            "IEEE Transactions on Information Theory",
        ),
        Work(
            "Rabiner",
            1989,
            "A tutorial on hidden Markov models and selected applications in speech recognition",
            "Proceedings of the IEEE",
        ),
    ],
    "prediction": [
        Work("Elman", 1990, "Finding structure in time", "Cognitive Science"),
        Work(
            "Saffran, Aslin and Newport",
            1996,
            "Statistical learning by 8-month-old infants",
            "Science",
        ),
    ],
    "errors": [
        Work(
            "Wagner and Fischer",
            1974,
            "The string-to-string correction problem",
            "Journal of the ACM",
        ),
        Work(
            "Bahl, Jelinek and Mercer",
            1983,
            "A maximum likelihood approach to continuous speech recognition",
            "IEEE Transactions on Pattern Analysis and Machine Intelligence",
        ),
    ],
    "layers": [
        Work(
            "Belinkov and Glass",
            2017,
            "Analyzing hidden representations in end-to-end automatic speech recognition systems",
            "NIPS",
        ),
        Work(
            "Hewitt and Liang",
            2019,
            "Designing and interpreting probes with control tasks",
            "EMNLP",
        ),
        Work(
            "Pasad, Chou and Livescu",
            2021,
            "Layer-wise analysis of a self-supervised speech representation model",
            "ASRU",
        ),
    ],
    "language": [
        Work("Kneser and Ney", 1995, "Improved backing-off for m-gram language modeling", "ICASSP"),
        Work(
            "Chen and Goodman",
            1999,
            "An empirical study of smoothing techniques for language modeling",
            "Computer Speech and Language",
        ),
    ],
    "transducer": [
        Work("Graves", 2012, "Sequence transduction with recurrent neural networks", "arXiv"),
        Work(
            "He et al.",
            2019,
            "Streaming end-to-end speech recognition for mobile devices",
            "ICASSP",
        ),
    ],
    "attention": [
        Work(
            "Chan, Jaitly, Le and Vinyals",
            2016,
            "Listen, attend and spell: a neural network for large vocabulary conversational speech "
            "recognition",
            "ICASSP",
        ),
        Work(
            "Watanabe, Hori, Kim, Hershey and Hayashi",
            2017,
            "Hybrid CTC/attention architecture for end-to-end speech recognition",
            "IEEE Journal of Selected Topics in Signal Processing",
        ),
        Work(
            "Radford et al.",
            2023,
            "Robust speech recognition via large-scale weak supervision",
            "ICML",
        ),
    ],
}
