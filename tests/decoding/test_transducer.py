from itertools import combinations, product

import pytest
import torch
from torchaudio.functional import rnnt_loss

from asrcore.decoding.transducer import MOST_SYMBOLS_A_STEP, transducer_search, transducer_steps
from asrcore.decoding.transducer_loss import Band, transducer_losses
from asrcore.networks.transducer import Transducer


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def sum_of_paths(log_probs, text, allowed=lambda t, u: True):
    """Walk every path through a grid (steps, symbols + 1, labels), one move at a time."""
    moves, scores = len(log_probs) + len(text) - 1, []
    for writes in combinations(range(moves), len(text)):
        t = u = 0
        score, inside = 0, True
        for move in range(moves + 1):
            inside &= allowed(t, u)
            score = score + log_probs[t, u, text[u] if move in writes else 0]
            t, u = (t, u + 1) if move in writes else (t + 1, u)
        if inside:
            scores.append(score)
    return torch.stack(scores).logsumexp(0)


def test_the_loss_and_its_gradient_equal_an_exhaustive_sum():
    logits = torch.randn(4, 4, 4, 5, requires_grad=True)
    texts = torch.tensor([[1, 1, 4], [3, 2, 0], [0, 0, 0], [2, 3, 4]])
    steps, symbols = torch.tensor([4, 3, 2, 1]), torch.tensor([3, 2, 0, 3])
    ours = transducer_losses(Band.of(logits.log_softmax(3), texts), steps, symbols)
    rows = zip(logits.log_softmax(3), texts, steps, symbols, strict=True)
    exact = -torch.stack([sum_of_paths(grid[:t], text[:u]) for grid, text, t, u in rows])
    torch.testing.assert_close(ours, exact)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), logits)[0] for x in (ours, exact)))


def test_a_band_sums_just_the_paths_inside_it():
    log_probs, text = torch.randn(5, 7, 4).log_softmax(2), torch.tensor([1, 2, 3, 3, 1])
    first = torch.tensor([0, 0, 2, 3, 4])
    written = first[:, None] + torch.arange(3)
    band = Band.of(log_probs[torch.arange(5)[:, None], written][None], text[None], written[None])
    loss = transducer_losses(band, torch.tensor([5]), torch.tensor([5]))[0]
    torch.testing.assert_close(loss, -sum_of_paths(log_probs, text, lambda t, u: u in written[t]))


def test_a_long_grid_equals_torchaudios_loss():
    logits, texts = 3 * torch.randn(2, 120, 61, 29), torch.randint(1, 29, (2, 60))
    steps, symbols = torch.tensor([120, 70]), torch.tensor([60, 33])
    theirs = rnnt_loss(logits, texts.int(), steps.int(), symbols.int(), 0, reduction="none")
    ours = transducer_losses(Band.of(logits.log_softmax(3), texts), steps, symbols)
    torch.testing.assert_close(ours, theirs, rtol=1e-5, atol=0)


def opinionated(labels):
    head = Transducer(6, labels, units=8, width=8, dropout=0).eval().requires_grad_(False)
    head.output.weight *= 6
    head.output.bias.zero_()
    return head


def grid(head, encoded, text):
    predicted = head.predict(torch.tensor([text], dtype=torch.long))[0]
    return head.join(head.project(encoded)[:, None], predicted)


def test_a_wide_beam_gives_each_text_the_sum_of_its_paths():
    head, encoded = opinionated(3), torch.randn(2, 6)
    *_, beam = transducer_steps(head, encoded, width=10_000, margin=1000)
    found = {hypothesis.labels: hypothesis.score for hypothesis in beam}
    for text in (text for length in range(5) for text in product((1, 2), repeat=length)):
        exact = sum_of_paths(grid(head, encoded, text), text)
        assert found[text] == pytest.approx(float(exact), abs=1e-4)
    assert beam[0].score == max(found.values())


def test_a_width_of_one_takes_the_likeliest_move_each_time():
    head, encoded, text, steps = opinionated(5), 3 * torch.randn(30, 6), [], []
    for t in range(len(encoded)):
        while steps.count(t) < MOST_SYMBOLS_A_STEP:
            if not (label := int(grid(head, encoded, text)[t, -1].argmax())):
                break
            text.append(label)
            steps.append(t)
    best = transducer_search(head, encoded, width=1)
    assert 0 < len(set(steps)) < len(encoded)
    assert [(e.label, e.step) for e in best.emissions] == list(zip(text, steps, strict=True))
