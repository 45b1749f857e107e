"""What checks are given, for each kind of subject, with the wording and remedies that they share."""
