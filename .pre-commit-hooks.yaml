- id: verifiedml-check
  name: verifiedml check
  description: Prove or refute each step of a LaTeX derivation.
  entry: verifiedml check
  language: python
  files: \.tex$
- id: verifiedml-proofread
  name: verifiedml proofread
  description: Look for mistakes in the derivations of a paper.
  entry: verifiedml proofread
  language: python
  # A chapter means little without its main file, so the whole paper is read.
  args: [.]
  pass_filenames: false
  files: (?i)\.(tex|ltx|latex|sty|cls|md|markdown|qmd|rmd|ipynb|rst)$
