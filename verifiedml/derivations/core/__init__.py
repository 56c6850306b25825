"""The trusted core: the only code that can call a step proved.

`components` writes a term out entry by entry and differentiates it. `polynomials` and `algebra` are
the normal form. `lowering` gets there, proving on the way that every part is defined. `kernel` has
the rules of inference, `arithmetic` asks z3, and `proof` turns a step into goals for the tactics.

Tactics hold only a `proof.Toolkit`, which checks all that it is handed. So a bug in a tactic can
lose a proof, but never make one.
"""
