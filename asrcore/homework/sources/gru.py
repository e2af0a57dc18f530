# %% [markdown]
# # Homework 2: a GRU cell and its gradient
#
# One frame of sound seldom settles a letter, so a recogniser needs a memory. A simple recurrent
# network rewrites its whole state at every step, and its gradient soon fades or explodes. The
# gated recurrent unit (Cho et al., 2014) lets each unit choose how much of its state to keep:
#
# $$\begin{aligned}
# r &= \sigma(W_r x + U_r h + b_r) && \text{the reset gate} \\
# z &= \sigma(W_z x + U_z h + b_z) && \text{the update gate} \\
# \hat h &= \tanh\bigl(W_h x + b_h + r \odot (U_h h + c_h)\bigr) && \text{the candidate} \\
# h' &= z \odot h + (1 - z) \odot \hat h && \text{the new state}
# \end{aligned}$$
#
# Here $x$ is this step's input, $h$ is the old state, and $\odot$ multiplies element by element.
# This is PyTorch's form of the cell. Books differ in small ways, so follow these equations.
#
# You will write the cell in NumPy, run it with a trained network's weights, derive its gradient
# by hand, and train it. The app's lesson "Inside the cells" shows the same gates.
#
# **How to work.** Replace each `raise NotImplementedError` with your code, and run the cell. Its
# last line, `check(...)`, compares your function with asrcore's own cell, or with its gradient by
# autograd. Use NumPy only.

# %%
from collections.abc import Callable

import numpy as np

import asrcore
from asrcore.homework import pictures
from asrcore.homework.checks.gru import check
from asrcore.homework.gru_weights import Weights, random_gru, trained_gru
from asrcore.homework.materials import example

Array = np.ndarray
STEP_SECONDS = 0.03  # the trained network reads three frames of MFCCs at a time


def sigmoid(a: Array) -> Array:
    """Return 1 / (1 + exp(-a)), in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(a / 2)


# %% tags=["parameters"]
AUDIO = example("morning")  # or a sentence of your own, such as "me.m4a"
UPDATES = 1500  # of the training at the end

# %% [markdown]
# The weights `w` are a dictionary of arrays. There is no batch: `x` is (inputs,) and `h` is
# (units,). These are the shapes for 2 inputs and 3 units.

# %%
{name: values.shape for name, values in random_gru(2, 3, np.random.default_rng(0)).items()}

# %% [markdown]
# ## 1. One step forwards
#
# Write the four equations in three functions. Each may call the ones before it.


# %%
def gates(x: Array, h: Array, w: Weights) -> tuple[Array, Array]:
    """Return the reset gate r and the update gate z, each (units,)."""
    # BEGIN SOLUTION
    r = sigmoid(w["W_r"] @ x + w["U_r"] @ h + w["b_r"])
    z = sigmoid(w["W_z"] @ x + w["U_z"] @ h + w["b_z"])
    return r, z
    # END SOLUTION


check(gates)


# %%
def candidate(x: Array, h: Array, w: Weights) -> Array:
    """Return the candidate ĥ, as (units,)."""
    # BEGIN SOLUTION
    r, _ = gates(x, h, w)
    return np.tanh(w["W_h"] @ x + w["b_h"] + r * (w["U_h"] @ h + w["c_h"]))
    # END SOLUTION


check(candidate)


# %%
def gru_step(x: Array, h: Array, w: Weights) -> Array:
    """Return the new state h′, as (units,)."""
    # BEGIN SOLUTION
    _, z = gates(x, h, w)
    return z * h + (1 - z) * candidate(x, h, w)
    # END SOLUTION


check(gru_step)

# %% [markdown]
# ## 2. A whole sequence
#
# Each step's new state is the next step's old one, and all steps share the same weights.


# %%
def gru_states(xs: Array, h0: Array, w: Weights) -> Array:
    """Start from h0, and return the state after each of (steps, inputs), as (steps, units)."""
    # BEGIN SOLUTION
    states = [h0]
    for x in xs:
        states.append(gru_step(x, states[-1], w))
    return np.array(states[1:])
    # END SOLUTION


check(gru_states)

# %% [markdown]
# Now your cell takes the place of the first layer of asrcore's model `gru`. The picture has 40 of
# its units, sorted by their mean update gate.

# %%
recording = asrcore.read_audio(AUDIO)
speech, trained = trained_gru(recording)
at_rest = np.zeros(len(trained["c_h"]))
recording

# %%
if check.passed(gates, gru_states):
    states = gru_states(speech, at_rest, trained)
    old_states = [at_rest, *states[:-1]]
    opened = np.array([gates(x, h, trained) for x, h in zip(speech, old_states, strict=True)])
    resets, updates = opened[:, 0], opened[:, 1]
    shown = np.argsort(updates.mean(axis=0))[:: len(at_rest) // 40]
    maps = {"Your reset gates": resets, "Your update gates": updates, "Your states": states}
    pictures.over_time({name: v[:, shown] for name, v in maps.items()}, STEP_SECONDS, "unit")

# %% [markdown]
# **Question 1.** Suppose that a unit's update gate stays at 0.9. After how many milliseconds is
# half of its state replaced? Which settings of the gates turn a GRU into a simple RNN?

# %% [markdown] tags=["answer"]
# After $n$ steps, $0.9^n$ of the old state is left. That is a half at $n = \log 0.5 / \log 0.9 =
# 6.6$ steps, or about 200 ms: a syllable. With $z = 0$ and $r = 1$, the cell computes
# $h' = \tanh(W_h x + U_h h + b_h + c_h)$, which is a simple RNN.

# %% [markdown]
# ## 3. A gradient to test with
#
# A wrong gradient seldom crashes. It just trains badly. So before deriving one, build the tool that
# tests it, the central difference. With $e_i$ for a 1 at entry $i$ and zeros elsewhere,
#
# $$\frac{\partial f}{\partial p_i} \approx
# \frac{f(p + \varepsilon e_i) - f(p - \varepsilon e_i)}{2\varepsilon}.$$
#
# The point may have any shape. `np.ndindex(point.shape)` visits all its entries.


# %%
def numerical_gradient(f: Callable[[Array], float], point: Array, epsilon: float) -> Array:
    """Return the gradient of f at the point, in the point's shape."""
    # BEGIN SOLUTION
    gradient = np.zeros(point.shape)
    for index in np.ndindex(point.shape):
        nudge = np.zeros(point.shape)
        nudge[index] = epsilon
        gradient[index] = (f(point + nudge) - f(point - nudge)) / (2 * epsilon)
    return gradient
    # END SOLUTION


check(numerical_gradient)

# %% [markdown]
# ## 4. One step backwards
#
# Some loss $L$ depends on the new state, and you are given `dh` $= \partial L / \partial h'$. Name
# the three sums inside the nonlinearities, so that $r = \sigma(a_r)$, $z = \sigma(a_z)$ and
# $\hat h = \tanh(a_h)$. All else follows from their gradients, the *deltas*:
#
# $$\delta_r = \frac{\partial L}{\partial a_r}, \qquad \delta_z = \frac{\partial L}{\partial a_z},
# \qquad \delta_h = \frac{\partial L}{\partial a_h}$$
#
# Derive them on paper first. These rules are all that you need, here and below:
#
# | forwards | backwards, given $g = \partial L / \partial y$ |
# | --- | --- |
# | $y = \sigma(a)$ | $\partial L / \partial a = g \odot y \odot (1 - y)$ |
# | $y = \tanh(a)$ | $\partial L / \partial a = g \odot (1 - y^2)$ |
# | $y = u \odot v$ | $\partial L / \partial u = g \odot v$ |
# | $y = Mv$ | $\partial L / \partial v = M^\top g$, and $\partial L / \partial M = g\, v^\top$ |
# | a value is used in several places | its gradients from all of them add up |
#
# Compute the forward values again where you need them. A real framework would store them.


# %%
def deltas(dh: Array, x: Array, h: Array, w: Weights) -> tuple[Array, Array, Array]:
    """Return delta_r, delta_z and delta_h, each (units,)."""
    # BEGIN SOLUTION
    r, z = gates(x, h, w)
    new = candidate(x, h, w)
    delta_h = dh * (1 - z) * (1 - new**2)
    delta_z = dh * (h - new) * z * (1 - z)
    delta_r = delta_h * (w["U_h"] @ h + w["c_h"]) * r * (1 - r)
    return delta_r, delta_z, delta_h
    # END SOLUTION


check(deltas)

# %% [markdown]
# Next, $\partial L / \partial h$: what this step hands back to the one before it. Find every place
# in the four equations where the old state is used.


# %%
def state_gradient(dh: Array, x: Array, h: Array, w: Weights) -> Array:
    """Return the gradient at the old state, as (units,)."""
    # BEGIN SOLUTION
    r, z = gates(x, h, w)
    delta_r, delta_z, delta_h = deltas(dh, x, h, w)
    through_gates = w["U_r"].T @ delta_r + w["U_z"].T @ delta_z
    through_candidate = w["U_h"].T @ (r * delta_h)
    return z * dh + through_gates + through_candidate
    # END SOLUTION


check(state_gradient)

# %% [markdown]
# Then the gradients of all ten weights. `np.outer(g, v)` is $g\, v^\top$.


# %%
def weight_gradients(dh: Array, x: Array, h: Array, w: Weights) -> Weights:
    """Return one step's gradients, with the keys and the shapes of w."""
    # BEGIN SOLUTION
    r, _ = gates(x, h, w)
    delta_r, delta_z, delta_h = deltas(dh, x, h, w)
    return {
        "W_r": np.outer(delta_r, x),
        "W_z": np.outer(delta_z, x),
        "W_h": np.outer(delta_h, x),
        "U_r": np.outer(delta_r, h),
        "U_z": np.outer(delta_z, h),
        "U_h": np.outer(r * delta_h, h),
        "b_r": delta_r,
        "b_z": delta_z,
        "b_h": delta_h,
        "c_h": r * delta_h,
    }
    # END SOLUTION


check(weight_gradients)

# %% [markdown]
# Outside this course there is no `check`. This is how you would test your derivation there.

# %%
if check.passed(gru_step, numerical_gradient, state_gradient):
    random = np.random.default_rng(1)
    small = random_gru(4, 4, random)
    dh, x, h = random.normal(size=(3, 4))
    exact = state_gradient(dh, x, h, small)
    epsilons = 10.0 ** np.arange(-14, 0)
    gaps = [
        np.abs(numerical_gradient(lambda p: dh @ gru_step(x, p, small), h, e) - exact).max()
        for e in epsilons
    ]
    pictures.curves(np.log10(epsilons), {"gap": gaps}, "log₁₀ ε", "Largest difference", log=True)

# %% [markdown]
# **Question 2.** Why does the difference between your two gradients grow on both sides? And why
# does nobody train with `numerical_gradient`?

# %% [markdown] tags=["answer"]
# On the right, the function bends between the two points, which gives an error that grows as
# $\varepsilon^2$. On the left, two nearly equal numbers are subtracted, and their rounding error of
# about $10^{-16}$ is divided by $\varepsilon$. The two meet near $10^{-5}$. The central difference
# takes two forward passes for each weight, and this one layer has 168,000. Backpropagation gets all
# the gradients for about the cost of two.

# %% [markdown]
# ## 5. Backpropagation through time
#
# In a recogniser every state feeds the layer above, which hands back a gradient `dhs[t]`. But state
# $h_t$ also feeds step $t + 1$. So its total gradient is
#
# $$g_t = \texttt{dhs}[t] + \Bigl(\frac{\partial h_{t+1}}{\partial h_t}\Bigr)^{\!\top} g_{t+1},$$
#
# where the second term is your `state_gradient`, and is 0 for the last state. The weights are used
# at every step.


# %%
def backpropagate(dhs: Array, xs: Array, h0: Array, w: Weights) -> tuple[Weights, Array]:
    """Return the weights' gradients for a whole sequence, and the totals g as (steps, units)."""
    # BEGIN SOLUTION
    old_states = [h0, *gru_states(xs, h0, w)[:-1]]
    gradients = {name: np.zeros_like(values) for name, values in w.items()}
    totals, from_later = np.zeros_like(dhs), np.zeros_like(h0)
    for t in reversed(range(len(xs))):
        totals[t] = dhs[t] + from_later
        step = totals[t], xs[t], old_states[t], w
        for name, gradient in weight_gradients(*step).items():
            gradients[name] += gradient
        from_later = state_gradient(*step)
    return gradients, totals
    # END SOLUTION


check(backpropagate)

# %% [markdown]
# ## 6. How far back does the gradient reach?
#
# Put a loss on the last state alone, and see how much of its gradient arrives at earlier steps. A
# large bias holds a gate open or shut, so the trained layer can also play a simple RNN.

# %%
if check.passed(backpropagate):
    stretch = speech[:60]
    at_the_end = np.zeros((len(stretch), len(at_rest)))
    at_the_end[-1] = 1 / np.sqrt(len(at_rest))
    cells = {
        "as trained": trained,
        "update gate's bias raised by 4": trained | {"b_z": trained["b_z"] + 4},
        "z = 0 and r = 1": trained | {"b_z": at_rest - 100, "b_r": at_rest + 100},
    }
    sizes = {
        name: np.linalg.norm(backpropagate(at_the_end, stretch, at_rest, w)[1], axis=1)[::-1]
        for name, w in cells.items()
    }
    seconds_back = STEP_SECONDS * np.arange(len(stretch))
    pictures.curves(seconds_back, sizes, "Seconds before the loss", "Size of g", log=True)

# %% [markdown]
# **Question 3.** Which term of your `state_gradient` keeps a gradient steady? What happens without
# it, and why is that curve roughly straight on this axis?

# %% [markdown] tags=["answer"]
# The term $z \odot \texttt{dh}$. It passes through no matrix and no slope of a nonlinearity, so
# with $z$ near 1 the gradient arrives almost unchanged. With $z = 0$ only the way through $U_h$ and
# the tanh is left. Each step back multiplies the gradient by a similar factor, which draws a line
# on a logarithmic axis. Below 1 the gradient vanishes, and above 1 it explodes. Clipping its norm
# guards against an explosion, but nothing brings back a gradient that has vanished.

# %% [markdown]
# ## 7. Train it
#
# The first input is +1 or −1, and 24 steps of noise follow. At the end, unit 0 should still hold
# the first input, with the loss $L = \frac12 (h_T[0] - x_0)^2$. Two cells learn this by gradient
# descent with your gradient. They differ only in the bias with which their update gates start.


# %%
def learn_to_remember(bias: float, updates: int) -> Array:
    """Train a cell of 8 units, and return the loss at each update."""
    random = np.random.default_rng(0)
    w, h0, losses = random_gru(2, 8, random), np.zeros(8), []
    w["b_z"] += bias
    for _ in range(updates):
        xs = np.column_stack([np.zeros(25), random.normal(size=25)])
        xs[0, 0] = random.choice([-1, 1])
        dhs = np.zeros((25, 8))
        dhs[-1, 0] = gru_states(xs, h0, w)[-1, 0] - xs[0, 0]
        losses.append(dhs[-1, 0] ** 2 / 2)

        gradients, _ = backpropagate(dhs, xs, h0, w)
        norm = np.sqrt(sum((gradient**2).sum() for gradient in gradients.values()))
        w = {name: w[name] - 0.2 * gradients[name] / max(norm, 1) for name in w}
    return np.array(losses)


if check.passed(gru_states, backpropagate):
    losses = {f"bias {bias}": learn_to_remember(bias, UPDATES) for bias in (0, 3)}
    span = min(50, UPDATES)
    means = {name: np.convolve(v, np.ones(span) / span, "valid") for name, v in losses.items()}
    pictures.curves(np.arange(span, UPDATES + 1), means, "Updates", f"Mean of {span} losses")

# %% [markdown]
# **Question 4.** Both cells could represent the same solution. Why does only one of them find it?
# Estimate the share of the gradient that reaches the first step in each, before any training.

# %% [markdown] tags=["answer"]
# A cell can only learn to keep the first input if some gradient reaches it. With a bias of 0,
# $z \approx 0.5$, and the direct way passes $0.5^{24} \approx 6 \cdot 10^{-8}$ of it, which the
# noise drowns. With a bias of 3, $z \approx 0.95$, and $0.95^{24} \approx 0.3$ arrives. Gates make
# a long memory learnable, but only if they start out open. A loss near 0.5 is that of a cell that
# guesses 0.

# %%
check.summary()
