"""Looking for mistakes in a document as it is: guess its directives, then check each step."""
