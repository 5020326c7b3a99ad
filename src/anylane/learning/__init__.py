"""What perception and control share: the form of a resumable trainer."""
