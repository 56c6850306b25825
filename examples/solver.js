// Ridge and logistic regression by Newton's method, behind the audit's JSON-lines protocol:
//   verifiedml audit --command "node examples/solver.js" --loss logistic
"use strict";
const readline = require("node:readline");

// Each loss's slope and curvature in the score z.
const LOSSES = {
  ridge: (z, y) => [z - y, 1],
  logistic: (z, y) => {
    const share = 1 / (1 + Math.exp(y * z));
    return [-y * share, share * (1 - share)];
  },
};

const dot = (u, v) => u.reduce((sum, entry, j) => sum + entry * v[j], 0);

// Gauss-Jordan elimination in place. A positive definite H needs no pivoting.
function solve(H, g) {
  H.forEach((pivotRow, k) => {
    H.forEach((row, i) => {
      if (i === k) return;
      const factor = row[k] / pivotRow[k];
      pivotRow.forEach((entry, j) => (row[j] -= factor * entry));
      g[i] -= factor * g[k];
    });
  });
  return g.map((entry, k) => entry / H[k][k]);
}

function fit({ loss, intercept, X, y, lam, sample_weight, l1_ratio, bounds, class_weight }) {
  if (!(loss in LOSSES)) return { refused: `it does not have the loss ${loss}` };
  if (l1_ratio || bounds || class_weight) return { refused: "it has only a quadratic penalty" };
  const features = X[0].length;
  // Centred features keep their digits, however large their means are.
  const means = X[0].map((_, j) => X.reduce((sum, x) => sum + x[j], 0) / X.length);
  const rows = intercept ? X.map((x) => [...x.map((entry, j) => entry - means[j]), 1]) : X;
  const penalty = rows[0].map((_, j) => (j < features ? lam : 0));
  let point = penalty.map(() => 0);
  let converged = false;
  for (let count = 0; count < 100 && !converged; count++) {
    const g = point.map((entry, j) => penalty[j] * entry);
    const H = penalty.map((entry, i) => penalty.map((_, j) => (i === j ? entry : 0)));
    rows.forEach((x, i) => {
      const weight = sample_weight ? sample_weight[i] : 1;
      const [slope, curvature] = LOSSES[loss](dot(x, point), y[i]);
      x.forEach((entry, j) => {
        g[j] += weight * slope * entry;
        x.forEach((other, k) => (H[j][k] += weight * curvature * entry * other));
      });
    });
    const step = solve(H, g);
    point = point.map((entry, j) => entry - step[j]);
    converged = dot(step, step) <= 1e-14 * dot(point, point);
  }
  if (!point.every(Number.isFinite)) return { converged: false };
  const w = point.slice(0, features);
  return { w, b: intercept ? point[features] - dot(w, means) : 0, converged };
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const request = JSON.parse(line);
  console.log(JSON.stringify({ id: request.id, ...fit(request) }));
});
