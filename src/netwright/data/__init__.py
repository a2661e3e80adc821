"""Users' files to frames, and frames to arrays, with fitted state that can be saved."""
