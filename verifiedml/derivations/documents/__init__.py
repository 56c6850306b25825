"""What the page shows: the displays and directives of a document, in order."""
