# Recognition by yaw: the photo, its textured render, and its frontalisation by projection.
_base_ = "../recognition/london.py"

matchers = dict(
    direct=dict(type="direct"), profile_to_frontal=dict(type="profile_to_frontal"), ostec=dict(type="ostec")
)
model = dict(matchers=dict(_delete_=True, **matchers))
