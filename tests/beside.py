"""Run by `make test-beside`, in an environment that has databallpy and the libraries that it allows."""

import databallpy
import matplotlib

import pitchpulse

matplotlib.use("agg")
match = pitchpulse.value("sample", fps=10, progress=False)
frames, summary = match.to_df(), match.to_df("summary")
assert summary.goals[0] == 4
moment = match.at(frames.query("ball_state == 'controlled'").nlargest(1, "goal").frame_id.item())
assert len(moment.players) > 5
assert moment.plot().collections
print("pitchpulse works beside databallpy", databallpy.__version__)
