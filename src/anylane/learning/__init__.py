"""What trainers share: the form of a resumable one, deep Q-learning and an optimizer."""
