# What `uvkit reconstruct` and `Reconstructor()` run. `uvkit list` shows the other entries for each stage.
head_model = dict(type="builtin")
renderer = dict(type="auto")
detector = dict(type="centre")
landmarker = dict(type="dense")
fitter = dict(type="outline")
completer = dict(type="uvgan")

texture_size = 1024
batch_size = 32  # faces at once on a GPU; fewer for larger textures, or when its memory runs out
min_face_px = 32  # from forehead to chin; a smaller face is refused
min_confidence = 0.5  # a detection that the landmarker believes less is dropped
delight = False  # take the photo's light out of the texture
engine = None  # a folder that `uvkit deploy` wrote

# What `uvkit verify` and `Verifier()` add.
recogniser = dict(type="trained")
matcher = dict(type="blend")
# Thresholds for this recogniser, by matcher and false accept rate, from configs/recognition/thresholds.py.
calibration = dict(
    recogniser=dict(type="trained"),
    thresholds=dict(
        blend=[(0.01, 0.584), (0.001, 0.680)],
        direct=[(0.01, 0.556), (0.001, 0.689)],
        template=[(0.01, 0.635), (0.001, 0.731)],
        profile_to_frontal=[(0.01, 0.529), (0.001, 0.620)],
        frontal_to_profile=[(0.01, 0.601), (0.001, 0.656)],
    ),
)
