"""What trainers share: the form of a resumable one, deep Q-learning, an optimizer and an augmentation."""
