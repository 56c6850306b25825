"""A labelled formula of a document as a function of arrays, with its error bounds."""
