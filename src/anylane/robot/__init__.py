"""Getting onto a robot: checking on its footage, fitting ranges to it, the folder to copy, and a stand-in."""
