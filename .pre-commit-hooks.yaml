- id: verifiedml-check
  name: verifiedml check
  description: Prove or refute each step of a LaTeX derivation.
  entry: verifiedml check
  language: python
  files: \.tex$
