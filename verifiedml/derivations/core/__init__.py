"""The trusted core: the only code that can call a step proved.

`components` writes a term out entry by entry and differentiates it. `polynomials` and `algebra` are
the normal form. `lowering` gets there, proving on the way that every part is defined. `kernel` has
the rules of inference, and `arithmetic` asks z3. Tactics choose the rules to apply; a fault in one
can lose a proof but not make one, as long as the polynomials that it builds keep the invariant of
`polynomials`. docs/derivations.md lists what is trusted.
"""
