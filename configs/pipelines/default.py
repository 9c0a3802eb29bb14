# What `uvkit reconstruct` and `Reconstructor()` run. `uvkit list` shows the other entries for each stage.
head_model = dict(type="builtin")
renderer = dict(type="cpu")
detector = dict(type="centre")
landmarker = dict(type="dense")
fitter = dict(type="outline")
completer = dict(type="uvgan")

texture_size = 1024
min_face_px = 32  # from forehead to chin; a smaller face is refused
min_confidence = 0.5  # a detection that the landmarker believes less is dropped
