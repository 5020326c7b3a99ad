"""Pictures, plots, videos and the HTML page."""
