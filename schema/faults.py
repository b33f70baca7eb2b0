"""What can be wrong with a feed whose messages are well formed, in words for whoever must put it right."""

STATUS_FAULTS = {
    "frozen": "the positions do not change while the timestamps do: has the tracking frozen?",
    "bad_frame_rate": "frames are under 5 ms or over 2 s apart: are the timestamps in the wrong unit?",
    "unsure_direction": "too little is in view to tell which way the teams play, or if x and y are swapped",
    "split": "the match is on more than one partition",
}
"""Statuses that take a match off air through no doing of the players."""

DOUBTS = {
    "unknown_team": "`poss_team_id` names neither team, so possession is inferred from the positions",
}
"""The frame is valued all the same."""
