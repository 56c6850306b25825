"""Correct codewords, losses, gradients and weights, written in the ways that people write them."""

import math

import numpy as np


def eigen_codewords(classes):
    values, vectors = np.linalg.eigh((classes * np.eye(classes) - 1) / (classes - 1))
    return vectors[:, 1:] * np.sqrt(values[1:])


def reflected_codewords(classes):
    rotation, _ = np.linalg.qr(np.random.default_rng(classes).normal(size=(classes - 1,) * 2))
    return -eigen_codewords(classes)[::-1] @ rotation


def listed_codewords(classes):
    if classes == 2:
        return [[-1], [1]]
    height = 1 / (classes - 1)
    base = [[x * math.sqrt(1 - height**2) for x in y] for y in listed_codewords(classes - 1)]
    return [[*y, -height] for y in base] + [[0] * (classes - 2) + [1]]


def terms(f, labels, codewords):
    own = np.einsum("id,id->i", f, codewords[labels])
    return np.exp((f @ codewords.T - own[:, None]) / 2)


def loss(f, labels, codewords):
    return terms(f, labels, codewords).sum(axis=1)


def weights(f, labels, codewords):
    E = terms(f, labels, codewords)
    return (E.sum(axis=1, keepdims=True) * codewords[labels] - E @ codewords) / 2


def gradient(f, probabilities, codewords):
    scores = codewords @ f / 2
    up, down = np.exp(scores), probabilities * np.exp(-scores)
    return (down.sum() * up - up.sum() * down) @ codewords / 2


def listed_terms(row, y, codewords):
    for rival in reversed(codewords.tolist()):
        eta = [a - b for a, b in zip(y, rival, strict=True)]
        yield eta, math.exp(-sum(a * b for a, b in zip(row, eta, strict=True)) / 2)


def listed_loss(f, labels, codewords):
    rows = zip(f.tolist(), codewords[labels].tolist(), strict=True)
    return [sum(term for _, term in listed_terms(row, y, codewords)) for row, y in rows]


def listed_weights(f, labels, codewords):
    rows = zip(f.tolist(), codewords[labels].tolist(), strict=True)
    pairs = [list(listed_terms(row, y, codewords)) for row, y in rows]
    return [[sum(eta[j] * t for eta, t in row) / 2 for j in range(f.shape[1])] for row in pairs]


def gradient_from_weights(f, probabilities, codewords):
    classes = np.arange(len(codewords))
    return tuple(-probabilities @ weights(np.tile(f, (len(classes), 1)), classes, codewords))


CORRECT = [
    ("codewords", eigen_codewords),
    ("codewords", reflected_codewords),
    ("codewords", listed_codewords),
    ("loss", loss),
    ("loss", listed_loss),
    ("gradient", gradient),
    ("gradient", gradient_from_weights),
    ("weights", weights),
    ("weights", listed_weights),
]
